"""Tracking a video into a run file, and opening one."""
