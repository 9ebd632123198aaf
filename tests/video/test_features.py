import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgicue.domain.errors import SurgicueError
from surgicue.domain.grid import step_times, steps_served
from surgicue.video.source import FeatureSource, open_source

RATES = st.sampled_from([0.25, 1, 2.5, 25, 29.97])


@given(steps=st.integers(1, 60), features_hz=RATES, rate_hz=RATES, dtype=st.sampled_from(["f2", ">f8", "u1"]))
def test_each_step_is_served_once(tmp_path_factory, steps, features_hz, rate_hz, dtype):
    path = tmp_path_factory.mktemp("rows") / "case.npy"
    np.save(path, np.asfortranarray(np.arange(steps * 3).reshape(steps, 3).astype(dtype)))
    source = open_source(path, features_hz=features_hz)
    assert isinstance(source, FeatureSource)
    assert (source.kind, source.width, source.rate_hz) == ("features", 3, features_hz)
    served = []
    for frame in source.frames(rate_hz):
        assert frame.data.dtype == np.float32 and frame.data[0] == 3 * round(frame.time_s * features_hz)
        served += steps_served(frame.time_s, frame.until_s, rate_hz)
    assert served == list(range(len(step_times(source.duration_s(), rate_hz))))


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e300])
def test_bad_value_is_refused_with_its_row(tmp_path, value):
    rows = np.zeros((5, 3))
    rows[3, 1] = value
    np.save(tmp_path / "case.npy", rows)
    with pytest.raises(SurgicueError, match=r"case\.npy: row 3 \(3 s\), column 1"):
        list(open_source(tmp_path / "case.npy", features_hz=1).frames(1))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (np.zeros(4), {}, r"shape \(4,\)"),
        (np.zeros((0, 4)), {}, r"shape \(0, 4\)"),
        (np.array([["a"]]), {}, "values of type"),
        (np.array([[{}]]), {}, "not a whole .npy array"),
        (np.zeros((2, 2)), {"features_hz": None}, "give features_hz"),
        (np.zeros((2, 2)), {"features_hz": np.nan}, "features_hz is nan"),
        (np.zeros((2, 2)), {"crop": (0, 0, 1, 1)}, "cannot be cropped"),
    ],
)
def test_bad_array(tmp_path, rows, options, message):
    np.save(tmp_path / "case.npy", rows)
    with pytest.raises(SurgicueError, match=message):
        open_source(tmp_path / "case.npy", **{"features_hz": 1} | options)


@pytest.mark.parametrize("kept", [0, 3, 40, 200])
def test_cut_file(tmp_path, kept):
    path = tmp_path / "case.npy"
    np.save(path, np.zeros((20, 4)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(SurgicueError, match=r"case\.npy is (empty|not a whole)"):
        open_source(path, features_hz=1)
