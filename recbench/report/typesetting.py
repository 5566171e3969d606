"""Text and tables as Markdown and LaTeX. Whatever a user wrote stays plain text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from recbench.report.ranking_table import Cell, RankingTable

_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])")
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # Alone, these would be read as an argument of \\.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{chr(0x3B1 + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split())},
    **{letter: letter for letter in "ßæÆøØœŒłŁ–—"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "•": r"$^\bullet$",
    "∘": r"$^\circ$",
}
# The accents that pdfLaTeX sets with no package loaded.
_LATEX_LETTER = re.compile("[ -~]|[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]")


def markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str = "--:") -> str:
    """From cells that are Markdown already. `align` is for all columns but the first."""
    rule = [":--", *[align] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def ranking_markdown(table: RankingTable) -> str:
    rows = [
        [(f"**{cell.text}**" if cell.bold else markdown(cell.text)) + cell.sign for cell in row]
        for row in table.cells
    ]
    header = [*map(markdown, table.full_titles)]
    return f"{markdown_table(header, rows)}\n\n{markdown(table.explained())}\n"


def latex(text: str) -> str:
    """A character that pdfLaTeX would stop at is given by its code point."""
    escaped = "".join(_LATEX.get(c) or _settable(c) for c in " ".join(text.split()))
    # Hyphens in a row would join into a dash.
    return re.sub("-(?=[-–—])", "-{}", escaped)


def ranking_latex(table: RankingTable, caption: str | None, label: str) -> str:
    """What the marks mean stands below the table, so that the caption is short."""
    heading, *notes = table.sentences("Bold")
    kind = "table*" if table.groups else "table"
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.",
        rf"\begin{{{kind}}}",
        r"  \centering\small\setlength{\tabcolsep}{5pt}",
        rf"  \caption{{{latex(caption or heading)}}}",
        rf"  \label{{{re.sub(r'[^A-Za-z0-9:.-]+', '-', label)}}}",
        r"  \medskip\providecommand{\resizebox}[3]{#3}%",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"    \begin{{tabular}}{{l{'r' * (len(table.titles) - 1)}}}",
        r"      \toprule",
        *_latex_groups(table),
        _latex_line([*map(_latex_heading, table.titles)]),
        r"      \midrule",
        *(_latex_line([*map(_latex_cell, row)]) for row in table.cells),
        r"      \bottomrule",
        r"    \end{tabular}}",
        rf"  \par\smallskip\parbox{{\linewidth}}{{\footnotesize {latex(' '.join(notes))}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _latex_line(cells: Sequence[str]) -> str:
    return "      " + " & ".join(cells) + r" \\"


def _latex_groups(table: RankingTable) -> Iterator[str]:
    if table.groups:
        names = (rf"\multicolumn{{{count}}}{{c}}{{{latex(name)}}}" for name, count in table.groups)
        yield _latex_line(["", *names])
        edges = pairwise(accumulate((count for _, count in table.groups), initial=2))
        yield "      " + "".join(rf"\cmidrule(lr){{{start}-{end - 1}}}" for start, end in edges)


def _settable(character: str) -> str:
    latin = ord(character) < 0x180
    if latin and _LATEX_LETTER.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    return f"(U+{ord(character):04X})"


def _latex_heading(title: str) -> str:
    lines = [*map(latex, textwrap.wrap(title, 14))]
    stacked = r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"
    return stacked if len(lines) > 1 else latex(title)


def _latex_cell(cell: Cell) -> str:
    value, sign, reach = cell.text.partition(" ± ")
    text = rf"\textbf{{{latex(value)}}}" if cell.bold else latex(value)
    text += rf"{{\scriptsize\,$\pm${reach}}}" * bool(sign)
    return text + (rf"\rlap{{{latex(cell.sign)}}}" if cell.sign else "")
