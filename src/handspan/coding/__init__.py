"""Tiers of annotations: ELAN and Praat files, and agreement between two codings."""
