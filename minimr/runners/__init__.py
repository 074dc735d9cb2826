"""Getting the engines' tasks run: here or on Dask, through crashes, and round after round."""

from minimr.runners.crashes import Crash, Crashes
from minimr.runners.driver import Driver
from minimr.runners.tasks import Tasks
from minimr.runners.workers import Workers

__all__ = ["Crash", "Crashes", "Driver", "Tasks", "Workers"]
