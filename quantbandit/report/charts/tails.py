"""The stable laws of the stocks."""

from quantbandit.report.charts.canvas import Canvas, chart

_UNFITTED = "No stock has enough days for a stable fit"


@chart("fits", "Stable laws of the stocks")
def stable_shapes(canvas: Canvas) -> None:
    """Each stock's fit to its daily log returns in this run. The lower α is, the heavier the tails."""
    from quantbandit.report.fits import plot_shapes

    fits = canvas.study.fits.dropna(subset="alpha")
    if fits.empty:
        canvas.say(_UNFITTED)
    else:
        plot_shapes(fits.rename(lambda code: canvas.stock(canvas.board.codes.get_loc(code))), canvas.ax)


@chart("fits", "The stock held most")
def stable_fit(canvas: Canvas) -> None:
    """Its daily log returns under the symmetric and the asymmetric stable law that fit them best."""
    from quantbandit.report.fits import plot_histogram

    fits, board = canvas.study.fits.dropna(subset="alpha"), canvas.board
    if fits.empty:
        canvas.say(_UNFITTED)
    else:
        code = fits.index[0]
        label = f"Daily log return of {canvas.stock(board.codes.get_loc(code))}"
        plot_histogram(board.market.rewards[code].iloc[board.rows].dropna(), canvas.ax, xlabel=label)
