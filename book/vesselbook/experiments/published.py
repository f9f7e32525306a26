"""Figures as the two papers publish them. None of these is ours."""

# Guo et al. (2024), tables 1 and 2: Dice, accuracy and AUC in %, on DRIVE, CHASE_DB1
# and XCAD.
_TABLES = {
    "full-sup": ((77.78, 95.97, 97.24), (75.87, 96.15, 97.62), (75.86, 97.66, 98.03)),
    "baseline": ((63.07, 94.05, 91.75), (64.10, 94.15, 96.02), (65.59, 96.06, 94.62)),
    "gated-crf": ((47.59, 87.84, 90.97), (46.75, 88.92, 91.76), (72.12, 96.80, 92.69)),
    "saliency": ((49.32, 85.10, 91.22), (58.09, 91.31, 94.98), (70.49, 96.58, 97.95)),
    "cyclemix": ((63.62, 95.05, 92.79), (67.40, 94.78, 96.80), (60.98, 96.24, 82.87)),
    "dbdm": ((54.51, 88.83, 92.81), (49.86, 86.66, 90.76), (71.25, 96.67, 91.15)),
    "S2": ((66.14, 94.32, 91.81), (66.60, 94.41, 96.17), (70.50, 96.74, 97.33)),
    "S2+ER": ((72.52, 94.47, 92.31), (68.64, 94.65, 96.34), (72.33, 96.88, 97.50)),
    "S2+ER+BF": ((72.79, 95.56, 92.45), (70.55, 95.36, 95.07), (72.35, 96.77, 97.44)),
    "edge-aware": ((73.88, 95.72, 93.24), (71.66, 95.41, 96.65), (73.36, 96.91, 97.58)),
}
GUO_SCORES = {
    (dataset, recipe): dict(zip(("dice", "accuracy", "auc"), scores, strict=True))
    for recipe, row in _TABLES.items()
    for dataset, scores in zip(("drive", "chase_db1", "xcad"), row, strict=True)
}

# Condurache and Aach (2006), table 1: partial areas under the ROC curve on DRIVE.
PARTIAL_AREAS = {
    "tophat": 0.8201,
    "hessian": 0.7165,
    "laplacian": 0.5904,
    "nonlinear": 0.6007,
    "best subset": 0.8227,
}
# Their section 4: sensitivity and false-positive rate in %, on DRIVE.
OPERATING_POINTS = {
    "hysteresis, training set": (79.18, 6.16),
    "hysteresis": (83.99, 5.79),
    "one threshold at the same FPR": (81.11, 5.79),
    "plain Fisher": (88.33, 10.21),
}
