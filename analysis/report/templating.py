"""The templates of the HTML reports."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.text import listed
from market.support.words import counted

TEMPLATES = Environment(
    loader=PackageLoader("analysis.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"counted": counted, "listed": listed}
# A hyphen before a number is a minus sign, unless it is in a word or in a quoted label.
TEMPLATES.filters["minus"] = lambda text: re.sub(
    r"“[^”]*”|(?<![^\s(\[])-(?=\d)", lambda found: "−" if found[0] == "-" else found[0], text
)
