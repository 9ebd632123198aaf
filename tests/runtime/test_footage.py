import numpy as np
import pytest

from surgicue.runtime.footage import learn_footage

WIDTH = 24


def recordings(seed, count, frames=200, shift=0.0):
    """Looks that vary along a few directions, by recording and by frame, and hardly along the others."""
    mixing = np.random.default_rng(0).normal(size=(6, WIDTH))
    rng = np.random.default_rng(seed)
    return [
        (rng.normal(size=(frames, 6)) + rng.normal(size=6)) @ mixing + rng.normal(shift, 0.1, (frames, WIDTH))
        for _ in range(count)
    ]


def accepted(footage, looks):
    return (footage.strangeness(np.concatenate(looks)) <= 1).mean()


@pytest.mark.parametrize("seed", range(5))
def test_new_recordings_pass_and_a_small_step_off_their_kind_does_not(seed):
    footage = learn_footage(recordings(seed, 10))
    assert accepted(footage, recordings(100 + seed, 10)) > 0.99
    assert accepted(footage, recordings(100 + seed, 10, shift=0.5)) == 0


def test_a_few_stray_frames_in_training_stay_foreign():
    training, strays = recordings(1, 10), recordings(2, 10, frames=1, shift=1)
    footage = learn_footage([np.concatenate(pair) for pair in zip(training, strays, strict=True)])
    assert accepted(footage, recordings(3, 5, shift=1)) == 0


def test_a_short_stretch_from_another_camera_vouches_for_whole_operations():
    first = learn_footage(recordings(1, 10))
    second = learn_footage(recordings(2, 1, frames=30, shift=2), like=first)
    assert accepted(second, recordings(3, 10, shift=2)) > 0.97
    assert accepted(second, recordings(3, 10, shift=3)) == 0


@pytest.mark.parametrize("looks", [np.zeros((1, 5)), np.ones((50, 1)), np.eye(3, 500)])
def test_the_least_footage_gives_a_check_that_accepts_it(looks):
    footage = learn_footage([looks, looks[:0]])
    assert len(footage.mean) <= 96 and accepted(footage, [looks]) == 1


def test_altered_frames_widen_few_recordings_their_own_way_and_leave_many_alone():
    rng = np.random.default_rng(0)
    # Light moves the first channel, though no recording shows that.
    looks, shifts = rng.normal(size=(10, 200, 4)), rng.normal(size=(200, 4)) * [5, 0, 0, 0]
    relit, stranger = np.array([[12, 0, 0, 0], [0, 6, 0, 0]])
    assert learn_footage(looks[:3]).strangeness(relit) > 1
    few = learn_footage(looks[:3], shifts=shifts)
    assert few.strangeness(relit) < 1 < few.strangeness(stranger)
    assert learn_footage(looks, shifts=shifts) == learn_footage(looks)


def test_two_unlike_recordings_do_not_let_everything_pass():
    looks = np.random.default_rng(0).normal(size=(2, 200, 4))
    looks[1, :, 0] += 30
    stranger = np.array([15, 10, 0, 0])
    assert learn_footage(looks).strangeness(stranger) < 1
    assert learn_footage(looks, shifts=np.zeros((1, 4))).strangeness(stranger) > 1
