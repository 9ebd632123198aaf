import pytest
import videos
from label_files import dataset, feature_case, labels, refusal
from PIL import Image

from surgicue.datasets.checks import require_sound
from surgicue.datasets.dataset_file import load_dataset


def sound(folder, end_s, **keys):
    case = {"id": "a", "split": "train", **keys, "labels": labels(folder, "a", end_s)}
    loaded = load_dataset(dataset(folder, case))
    require_sound(loaded.cases, loaded.procedure)


@pytest.mark.parametrize(("fps", "allowed_s", "refused_s"), [(5, 9.5, 11), (0.25, 13, 15)])
def test_labels_may_outrun_a_video_by_a_moment_and_one_frame(tmp_path, fps, allowed_s, refused_s):
    videos.write(tmp_path / "a.mp4", int(8 * fps), fps=fps)
    sound(tmp_path, allowed_s, video="a.mp4")
    message = refusal(lambda: sound(tmp_path, refused_s, video="a.mp4", fps=25))
    assert all(part in message for part in ("a.csv", "a.mp4", f"{refused_s} s", "ends at 8 s", "fps = 25"))


def test_a_folder_of_frames_may_end_long_before_its_labels(tmp_path):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "frames/25.png")
    sound(tmp_path, 600, frames="frames", fps=25)


def test_features_must_last_and_come_at_the_procedures_rate(tmp_path):
    case = feature_case(tmp_path, "a")
    assert "outrun" in refusal(lambda: sound(tmp_path, 60, **case))
    assert "rate_hz = 1" in refusal(lambda: sound(tmp_path, 5, **case | {"features_hz": 2}))


def test_the_real_sparse_videos_and_frames_are_sound(real_data):
    loaded = load_dataset(real_data / "cholec80/pixels.toml")
    require_sound(loaded.cases, loaded.procedure)
