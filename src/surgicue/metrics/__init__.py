"""Scores of cues against labels."""
