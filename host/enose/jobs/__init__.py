"""Whole jobs that cross the packages: train, recalibrate, predict, describe, and the demo."""
