"""Reading, writing and converting cues."""

from surgicue.formats.cue_lines import cue_line, cue_rate_hz, read_cues
from surgicue.formats.cue_output import cue_writer
from surgicue.formats.cue_timeline import cues_to_timeline

__all__ = ["cue_line", "cue_rate_hz", "cue_writer", "cues_to_timeline", "read_cues"]
