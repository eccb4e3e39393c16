"""Links, pictures and names in the manual lead to something that exists."""

import re
import tomllib
from itertools import pairwise

import pytest
from typer.main import get_command

import logitkit
from logitkit.cli.main import app
from tests.docs.pages import PAGES, ROOT, name, tokens

MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def local_links(page):
    """Each link's or picture's file, and its anchor or ""."""
    for token in tokens(page):
        for child in token.children or ():
            address = child.attrs.get("href") or child.attrs.get("src")
            if address and "://" not in address:
                path, _, anchor = address.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-")
        for opening, title in pairwise(tokens(page))
        if opening.type == "heading_open"
    }


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_and_pictures_exist(page):
    broken = [
        (file.name, anchor)
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {file for file, _ in local_links(PAGES[0])}
    linked = {file for page in PAGES for file, _ in local_links(page)}
    assert set(ROOT.glob("docs/images/*")) <= linked


def test_every_public_name_command_and_option_is_mentioned():
    commands = get_command(app).commands
    spellings = [[word] for word in (*logitkit.__all__, *commands)]
    spellings += [
        [*option.opts, *option.secondary_opts]
        for command in commands.values()
        for option in command.params
        if option.param_type_name == "option"
    ]
    words = set(re.findall(r"[\w-]+", MANUAL))
    assert [either for either in spellings if words.isdisjoint(either)] == []


def test_the_architecture_page_has_the_checked_layers_and_real_files():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    [contract] = project["tool"]["importlinter"]["contracts"]
    rows = ["| `{}` |".format(layer.replace(" | ", "`, `")) for layer in contract["layers"]]
    places = [text.index(row) for row in rows]
    assert places == sorted(places)
    files = re.findall(r"`(\w+/\w+\.py)`", text)
    assert [file for file in files if not (ROOT / "src/logitkit" / file).exists()] == []
