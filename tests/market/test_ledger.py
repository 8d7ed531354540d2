import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from market.ledger import Table


@pytest.mark.parametrize("rounds", [0, 1, 10])
def test_a_table_holds_its_rows_in_order_however_they_were_packed(rounds):
    dtypes = {"number": "int64", "word": "string", "odd": "boolean"}
    rows = [(n, f"w{n}", n % 2 == 1 if n > 5000 else None) for n in range(1000 * rounds)]
    table = Table(dtypes)
    for start in range(0, len(rows), 1000):
        table.extend(rows[start : start + 1000])
    assert_frame_equal(table.frame(), pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes))
