"""Figures as a table for people."""

from wordclock.evaluate.metrics import EDGE_TOLERANCES_MS, WORD_TOLERANCES_MS, Figures

_ROWS = {
    "clips": ("Clips", ""),
    "words": ("Reference words", ""),
    "wer": ("Word error rate", "%"),
    "cer": ("Character error rate", "%"),
    "timed_words": ("Words with times", ""),
    "mae_ms": ("Mean boundary error", "ms"),
    "start_bias_ms": ("Start bias (late is +)", "ms"),
    "end_bias_ms": ("End bias (late is +)", "ms"),
    **{f"within_{ms}": (f"Boundaries within {ms} ms", "%") for ms in EDGE_TOLERANCES_MS},
}


def table(figures: Figures) -> str:
    """Plain text with no final line feed. A figure that is undefined shows as a dash."""
    lines = [_line(label, figures[key], unit) for key, (label, unit) in _ROWS.items() if key in figures]
    if "timed_words" not in figures:
        return "\n".join([*lines, "", "No timing figures: they need word times on both sides."])
    lines += ["", "Tolerance  Precision %  Recall %  Average difference, ms"]
    for ms in WORD_TOLERANCES_MS:
        precision, recall, difference = (_cell(figures[f"{key}_{ms}"]) for key in ("precision", "recall", "avg_diff"))
        lines.append(f"{ms:>6} ms  {precision:>11}  {recall:>8}  {difference:>22}")
    return "\n".join(lines)


def _line(label: str, value: float | None, unit: str) -> str:
    return f"{label:<24}{_cell(value):>8} {unit}".rstrip()


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,}"
