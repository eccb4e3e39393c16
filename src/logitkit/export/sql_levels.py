"""Find each cell's level in SQL, by the rules of `level_keys`."""

from logitkit.errors import InputError
from logitkit.export.spellings import (
    NUMBER_KEY,
    PRINTABLE_ASCII,
    WHOLE_BELOW,
    Spellings,
    find_spellings,
)
from logitkit.export.sql_syntax import DIGITS, Step, as_double, as_text, case, look_up, text
from logitkit.tables.levels import LevelColumn
from logitkit.tables.table import quote

LOOKALIKES = "lookalikes"
"""The column that holds `ascii_lookalikes`, so that the query spells them out only once."""

_REWRITES_A_STEP = 12
# Databases import these as booleans, which become 'true' and 'false' as text.
_BOOLEANS = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"), ("1", "0"))


def read_level(column: LevelColumn, source: str, name: str) -> list[Step]:
    """Steps that end in the term `name`: one past the last if unseen, and NULL if in doubt."""
    spellings, key = find_spellings(column), f"{name}_key"
    expected = spellings.exact | _boolean_forms(column.positions) | _float_forms(column)
    cell = f"coalesce(trim({as_text(source)}), '')"
    # An expected cell leaves NULL as its key, which costs the later steps next to nothing.
    steps = [
        {key: cell},
        {name: look_up(key, expected) if expected else "CAST(NULL AS INTEGER)", key: key},
        {name: name, key: case({f"{name} IS NULL": key})},
    ]
    steps += [{name: name, key: step} for step in _find_key(key, spellings)]
    term = f"coalesce({look_up(key, column.positions)}, {column.term_count})"
    return [*steps, {name: case({f"{key} IS NULL": name}, term)}]


def _boolean_forms(positions: dict[str, int]) -> dict[str, int]:
    """The text that levels turn into when a database holds them as booleans."""
    forms: dict[str, int] = {}
    for pair in _BOOLEANS:
        if positions.keys() <= {*pair, ""}:
            # SQLite's booleans are 1 and 0.
            stored = ("1", "0") if pair == _BOOLEANS[0] else _BOOLEANS[0]
            known = zip(stored, pair, strict=True)
            forms |= {form: positions[key] for form, key in known if key in positions}
    return forms


def _float_forms(column: LevelColumn) -> dict[str, int]:
    """The text that levels turn into when a database holds them as floats."""
    positions, forms = column.positions, {}
    numbers = [key for key in positions if NUMBER_KEY.fullmatch(key)]
    if "" in positions and len(numbers) == len(positions) - 1:
        forms = dict.fromkeys(("nan", "NaN"), positions[""])
    for key in numbers:
        # SQLite writes only 15 digits.
        short = repr(float(f"{float(key):.15g}"))
        if key != repr(float(key)) or key == short:
            continue
        is_level = short.removesuffix(".0") in positions
        if is_level or forms.setdefault(short, positions[key]) != positions[key]:
            raise InputError(
                f"Column {quote(column.name)} has levels near {short} that differ only after "
                "15 digits, which SQLite cannot tell apart. Round them and fit again."
            )
    return forms


def _find_key(key: str, spellings: Spellings) -> list[str]:
    steps, rewrites = [], list(spellings.rewrites.items())
    for start in range(0, len(rewrites), _REWRITES_A_STEP):
        step = key
        for old, new in rewrites[start : start + _REWRITES_A_STEP]:
            step = f"replace({step}, {text(old)}, {text(new)})"
        steps.append(step)

    plain = text(PRINTABLE_ASCII + spellings.plain)
    possible = " || ".join(
        [plain, LOOKALIKES, *[text(spellings.doubtful)] * bool(spellings.doubtful)]
    )
    # A Turkish locale would take the dot off i. No key has a capital, so capitals can mark
    # spaces while runs of them are shortened, and a cell that is no level.
    lower = f"lower(replace(trim({key}), 'I', 'i'))"
    tidy = f"replace(replace(replace({lower}, ' ', 'AB'), 'BA', ''), 'AB', ' ')"
    branches = {
        f"{key} IS NULL": "NULL",
        f"ltrim({key}, {plain}) = ''": tidy,
        f"ltrim({key}, {possible}) <> ''": "'UNSEEN'",
    }
    steps.append(case(branches))
    final_stop = f"{key} LIKE '%_.' AND {key} NOT LIKE '%..'"
    steps.append(case({final_stop: f"substr({key}, 1, length({key}) - 1)"}, key))
    return steps + _tidy_number(key) * spellings.has_numbers


def _tidy_number(key: str) -> list[str]:
    """Steps that give +01.50 as 1.5, and 2.0e+01 as 20."""
    unsigned = f"ltrim({key}, '+-')"
    starts_well = (
        f"length({key}) - length({unsigned}) < 2 AND ltrim({unsigned}, {DIGITS}) <> {unsigned}"
    )
    ends_well = f"rtrim({key}, {DIGITS}) <> {key}"

    point = f"replace(substr({unsigned}, 2, 1), '.', '') || substr({unsigned}, 3)"
    has_exponent = (
        f"{starts_well} AND {ends_well} AND trim({point}, {DIGITS}) IN ('e+', 'e-') "
        f"AND length({key}) - length(rtrim({key}, {DIGITS})) < 3"
    )
    value = as_double(key)
    whole = f"CAST({value} AS BIGINT)"
    if_whole = case(
        {f"abs({value}) < {WHOLE_BELOW:.0e}": case({f"{whole} = {value}": as_text(whole)})}
    )

    fraction = f"ltrim({unsigned}, {DIGITS})"
    is_decimal = f"trim({unsigned}, {DIGITS}) IN ('', '.') OR {fraction} IN (',0', ',00')"
    digits = f"ltrim(substr({unsigned}, 1, length({unsigned}) - length({fraction})), '0')"
    sign = case({f"{key} LIKE '-%'": "'-'"}, "''")
    tidy = f"{sign} || coalesce(nullif({digits}, ''), '0') || rtrim(rtrim({fraction}, '0'), '.,')"
    return [
        case({has_exponent: if_whole}, key),
        case({f"{starts_well} AND {ends_well} AND ({is_decimal})": tidy}, key),
        case({"'-0'": "'0'"}, key, subject=key),
    ]
