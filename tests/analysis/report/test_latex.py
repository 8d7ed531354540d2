import pytest

from analysis.report.tables import TextTable


def latex(label):
    return TextTable("A title", ["buyer", "mean"], [[label, "1.0"]]).latex()


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ("TRAVOS ε=0.2", r"TRAVOS \ensuremath{\varepsilon}=0.2"),
        ("n ≥ 5", r"n \ensuremath{\geq} 5"),
        ("50% & a_b", r"50\% \& a\_b"),
        ("[1]--2", "{[}1]-{}-2"),
    ],
)
def test_a_label_is_written_with_commands_that_need_no_package(label, written):
    assert f"\n{written} & $1.0$" in latex(label)
    assert latex(label).isascii()


def test_a_character_that_pdflatex_lacks_is_guarded_by_a_command_that_the_table_defines():
    definition, use = latex("买").split(r"\begin")
    assert r"\providecommand\emptorchar" in definition
    assert r"\emptorchar{买}{4E70} &" in use
