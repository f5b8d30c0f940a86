"""The methods that the lab can run. The command line lists them, so this imports nothing slow."""

from typing import Literal

DaemonModel = Literal["blend", "naive-bayes", "boostexter"]
ModelName = Literal[DaemonModel, "paper-naive-bayes", "paper-boostexter"]
First = Literal["random", "k-means", "bisecting-k-means"]
Questions = Literal["gmf-diverse", "margin", "gmf", "lw", "cm", "committee", "random"]
Unlabelled = Literal["none", "hs", "hv", "em", "sfe"]

MAX_REPEATS = 1000
