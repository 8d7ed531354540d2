"""Tables as LaTeX that compiles under any engine, whatever users' labels hold."""

import re

from analysis.text import visible

_ROWS_ON_A_PAGE = 45
# Each of these opens a group, which closes after the table.
_FITTING = {
    "tabular": r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
    "longtable": r"{\scriptsize\setlength{\tabcolsep}{2pt}",
}
# Without their braces, "[", "*" and "`" would join what comes before them.
_ASCII = (
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
# pylatexenc writes these Latin and Greek letters and signs with commands that need no package.
_STANDARD = re.compile("[¡-·¹-ňŊ-žΑ-ΡΣ-ω–—‘’“”…€←-↓−√∞≈≠≤≥]")  # noqa: RUF001
_ONLY_IN_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų˛‚„‹›Ǫǫ"  # noqa: RUF001
_CHARACTER = (
    r"\providecommand\emptorchar[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}"
)
"""A command that sets a character if the document can, and otherwise shows its code point."""


def booktabs(title: str, header: list[str], rows: list[list[str]], names: int) -> str:
    """A table that is shrunk to the text's width. A long one is a small longtable.

    The first `names` columns hold text, and the others numbers.
    """
    kind = "longtable" if len(rows) > _ROWS_ON_A_PAGE else "tabular"
    lines = [
        _FITTING[kind],
        rf"\begin{{{kind}}}{{{'l' * names}{'r' * (len(header) - names)}}}",
        r"\toprule",
        " & ".join(map(_text, header)) + r" \\",
        r"\midrule" + (r"\endhead" if kind == "longtable" else ""),
        *(" & ".join([*map(_text, r[:names]), *map(_number, r[names:])]) + r" \\" for r in rows),
        r"\bottomrule",
        rf"\end{{{kind}}}}}",
    ]
    if any(r"\emptorchar" in line for line in lines):
        lines.insert(0, _CHARACTER)
    return "\n".join([f"% {title}", *lines, ""])


def _text(text: str) -> str:
    return "".join(map(_character, visible(text))).replace("--", "-{}-")


def _character(letter: str) -> str:
    if letter.isascii():
        return _ASCII.get(letter, letter)
    if letter in _ONLY_IN_T1:
        return rf"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {letter}}}"
    if _STANDARD.match(letter):
        from pylatexenc.latexencode import unicode_to_latex  # late, as few labels need it

        return unicode_to_latex(letter, replacement_latex_protection="braces-after-macro")
    return rf"\emptorchar{{{letter}}}{{{ord(letter):04X}}}"


def _number(text: str) -> str:
    if text == "–":
        return "--"
    text = re.sub(r"e(-?\d+)", r"{\\times}10^{\1}", text)
    text = text.replace("±", r"\pm").replace("%", r"\%").replace(" [", r"\;[")
    return "$" + re.sub(r",(?=\d)", "{,}", text) + "$"
