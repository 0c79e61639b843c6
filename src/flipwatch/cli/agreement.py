"""Print how well an instrument agrees with a column of true labels, on standard error."""

from typing import TYPE_CHECKING

from flipwatch.cli.output import warn

if TYPE_CHECKING:
    from flipwatch.analysis.agreement import Agreement


def print_agreement(agreement: "Agreement") -> None:
    if agreement.accuracy is None:
        warn("No row has a true label, so there is no accuracy to report.")
        return
    predicted = list(next(iter(agreement.confusion.values())))
    grid = [["true \\ predicted", *predicted]]
    grid += [[true, *map(str, row.values())] for true, row in agreement.confusion.items()]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["", "Confusion matrix"]
    for name, *cells in grid:
        lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    kappa = (
        "undefined (only one label occurs)" if agreement.kappa is None else f"{agreement.kappa:.3f}"
    )
    lines += [
        f"Accuracy {agreement.accuracy:.3f} (95% interval {agreement.ci_low:.3f} to "
        f"{agreement.ci_high:.3f}, n = {agreement.n})",
        f"Cohen's kappa {kappa}",
    ]
    if agreement.abstained:
        lines.append(f"Abstentions, counted as wrong: {agreement.abstained}")
    if agreement.unlabelled:
        lines.append(f"Rows with no true label, left out: {agreement.unlabelled}")
    warn("\n".join(lines), label="")
