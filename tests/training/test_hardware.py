import sys

import pytest
from command_line import finished, fresh_environment


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does PyTorch use GNU OpenMP")
@pytest.mark.parametrize(("chosen", "spins"), [({}, 3000), ({"OMP_WAIT_POLICY": "passive"}, 0)])
def test_idle_threads_spin_briefly_unless_the_user_chose_otherwise(tmp_path, chosen, spins):
    environment = fresh_environment(tmp_path) | chosen | {"OMP_DISPLAY_ENV": "verbose"}
    result = finished([sys.executable, "-c", "import surgicue.training.hardware"], env=environment)
    assert f"GOMP_SPINCOUNT = '{spins}'" in result.stderr
