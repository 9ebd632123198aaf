import json
import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from urllib.parse import unquote

import av
import numpy as np
import pytest
import videos
from command_line import TRAINING_MODULES, finished, invoke, output_of, program, refusal, without
from other_footage import text_screen
from PIL import Image

import surgicue
from surgicue.domain.cue import Cue, NextInstrument
from surgicue.domain.scene import Detection, Scene, SceneClasses
from surgicue.jobs.annotate import write_annotated_video
from surgicue.jobs.demo import MODEL_PATH
from surgicue.reports.overlay import Overlay, cue_lines
from surgicue.simulator.operation import SimulatedOperation

# Between two steps, so that no cue says that the view is foreign.
FOREIGN = (12, 13)
BLANK = range(10, 16)
PICTURE_HEIGHT = 480


@pytest.fixture(scope="module")
def frames():
    operation = SimulatedOperation(29_001, (192, 144))
    frames = [operation.render(20 + number / 5) for number in range(20)]
    for number in FOREIGN:
        frames[number] = np.asarray(Image.fromarray(text_screen(np.random.default_rng(0))).resize((192, 144)))
    return frames


@pytest.fixture(scope="module")
def recording(frames, tmp_path_factory):
    def name_the_patient(stream):
        stream.metadata["handler_name"] = stream.container.metadata["title"] = "Jane Doe"

    path = tmp_path_factory.mktemp("recording") / "Jane Doe.mp4"
    return videos.write(path, frames, fps=5, audio_s=4, prepare=name_the_patient)


@pytest.fixture(scope="module")
def annotated(recording, tmp_path_factory):
    path = tmp_path_factory.mktemp("annotated") / "out.mp4"
    result = finished(program("run", MODEL_PATH, recording, "-o", path, before=without(TRAINING_MODULES)))
    assert result.returncode == 0, result.stderr
    return path


def decoded(path):
    with av.open(str(path)) as container:
        return {round(each.time, 3): each.to_ndarray(format="rgb24") for each in container.decode(video=0)}


def test_every_frame_is_shown_at_its_time_and_those_near_a_foreign_one_are_blank(annotated, frames):
    shown = decoded(annotated)
    assert list(shown) == [number / 5 for number in range(20)]
    for number, pixels in enumerate(shown.values()):
        picture = np.asarray(Image.fromarray(pixels[: PICTURE_HEIGHT - 8]).resize((96, 71)), int)
        original = np.asarray(Image.fromarray(frames[number][:-2]).resize((96, 71)))
        assert picture.max() < 8 if number in BLANK else abs(picture - original).mean() < 6
        assert pixels[PICTURE_HEIGHT + 4 :].max() > 200


def test_no_sound_or_metadata_is_carried_over(annotated, recording):
    assert b"Jane" in recording.read_bytes() and b"Jane" not in annotated.read_bytes()
    with av.open(str(annotated)) as container:
        assert [each.type for each in container.streams] == ["video"]


@pytest.mark.parametrize("fps", [25, 60, 0.4])
def test_its_cues_are_those_of_run(frames, tmp_path, fps):
    path = videos.write(tmp_path / "case.mp4", (frames[:10] * 7)[: int(fps) + 4], fps=fps)
    model, cues = surgicue.load(MODEL_PATH), []
    write_annotated_video(model, model.open(path), tmp_path / "out.mp4", cues.append)
    assert cues == list(model.run(path)) and len(cues) > 1
    assert {cue.time_s for cue in cues} <= set(decoded(tmp_path / "out.mp4"))


def test_the_crop_applies(frames, tmp_path):
    banner = np.tile(np.array([255, 0, 255], np.uint8), (48, 192, 1))
    path = videos.write(tmp_path / "case.mp4", [np.vstack([banner, each]) for each in frames[:3]])
    output_of("run", MODEL_PATH, path, "--crop", 0, 48, 192, 144, "-o", tmp_path / "out.mp4")
    for pixels in decoded(tmp_path / "out.mp4").values():
        assert pixels[:100].mean() > 20 and abs(pixels[4:].astype(int) - banner[0, 0]).sum(-1).min() > 60


def test_boxes_and_masks_are_drawn_where_they_are():
    overlay = Overlay((640, 480), SceneClasses(("Hook",), ("Background", "Liver")), stations=0)
    mask = np.zeros((4, 4), np.uint8)
    mask[2:, :2] = 1
    scene = Scene((Detection("Hook", 0.9, 0.6, 0.25, 0.3, 0.5),), mask)
    drawn = (np.asarray(overlay.picture(np.full((480, 640, 3), 100, np.uint8), scene)) != 100).any(-1)
    assert drawn[240:, :320].all() and drawn[120:360, 384].all() and drawn[360, 384:576].all()
    assert not drawn[40:240, :380].any() and not drawn[125:355, 390:570].any()
    assert not np.asarray(overlay.picture(None, scene)).any()


def test_a_scene_model_draws_its_scene(scene_model, scene_dataset, tmp_path):
    source = next((scene_dataset.parent / "videos").iterdir())
    output_of("run", scene_model, source, "-o", tmp_path / "out.mp4")
    # The first region's name is on a bright tag in the corner.
    assert np.mean([each[5, 12].max() > 230 for each in decoded(tmp_path / "out.mp4").values()]) > 0.5


def test_the_band_says_the_phase_the_view_and_what_to_fetch():
    upcoming = {"left": NextInstrument("Clamp", 0.5, False), "right": NextInstrument("Hook", 0.814, True)}
    assert [text for text, _ in cue_lines(Cue(812, "Clipping", 0.97, next=upcoming, view="ok"))] == [
        "13:32   Clipping 97%",
        "Next, left: Clamp 50%",
        "Next, right: Hook 81%   FETCH",
    ]
    assert next(cue_lines(Cue(0, None, None, view="dark")))[0] == "0:00   The view is dark   No phase yet"


def test_a_recording_is_never_replaced_and_an_earlier_output_is(recording, annotated, tmp_path):
    other, earlier = (
        shutil.copy(each, tmp_path / f"{n}.MP4") for n, each in enumerate((recording, annotated))
    )
    assert "is the recording itself" in refusal("run", MODEL_PATH, earlier, "-o", earlier)
    assert "not an annotated video" in refusal("run", MODEL_PATH, recording, "-o", other)
    assert other.read_bytes() == recording.read_bytes()
    output_of("run", MODEL_PATH, recording, "-o", earlier, "--crop", 0, 0, 144, 144)
    assert earlier.read_bytes() != annotated.read_bytes() and set(tmp_path.iterdir()) == {other, earlier}


def test_a_failure_keeps_the_video_so_far_and_the_earlier_one(annotated, tmp_path):
    damaged = videos.write(tmp_path / "case.mp4", 100, fps=5, container_options={"movflags": "faststart"})
    os.truncate(damaged, damaged.stat().st_size * 3 // 4)
    earlier = shutil.copy(annotated, tmp_path / "out.mp4")
    result = invoke("run", MODEL_PATH, damaged, "-o", earlier)
    assert result.exit_code == 2 and "out.partial.mp4" in result.stderr
    assert earlier.read_bytes() == annotated.read_bytes() and len(decoded(tmp_path / "out.partial.mp4")) > 20


def test_the_video_so_far_survives_a_kill(frames, tmp_path):
    path, output = videos.write(tmp_path / "case.mp4", frames[:10] * 40, fps=5), tmp_path / "out.mp4"
    die = (
        "import os; from surgicue.reports.video_file import VideoFile; write = VideoFile.write; "
        "VideoFile.write = lambda self, pixels, at: os._exit(9) if at > 75 else write(self, pixels, at)"
    )
    assert finished(program("run", MODEL_PATH, path, "-o", output, before=die)).returncode == 9
    assert len(decoded(output)) > 100
    output_of("run", MODEL_PATH, videos.write(path, frames[:3]), "-o", output)
    assert len(decoded(output)) == 3


def test_features_have_no_pictures(feature_model, feature_dataset, tmp_path):
    assert "no pictures" in refusal(
        "run", feature_model, feature_dataset.with_name("patient4.npy"), "-o", tmp_path / "out.mp4"
    )


PAGE = """<video src="out.mp4" muted autoplay></video><script>
const video = document.querySelector("video");
video.playbackRate = 4;
video.onended = video.onerror = () =>
  fetch("/said/" + JSON.stringify([video.error && video.error.message, video.videoWidth, video.duration]));
</script>"""


def test_it_plays_to_the_end_in_a_browser(annotated, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is missing")
    annotated.with_name("index.html").write_text(PAGE, encoding="utf-8")
    said = Queue()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            if self.path.startswith("/said/"):
                said.put(json.loads(unquote(self.path.removeprefix("/said/"))))

    options = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    options += [f"--user-data-dir={tmp_path}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    options += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=annotated.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with subprocess.Popen(
            [chromium, *options, f"http://127.0.0.1:{server.server_port}/"], stderr=subprocess.DEVNULL
        ) as browser:
            try:
                error, width, duration_s = said.get(timeout=90)
            finally:
                browser.terminate()
                server.shutdown()
    assert (error, width) == (None, 640) and 3.8 <= duration_s <= 4.1
