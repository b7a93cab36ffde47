"""Users' text in a figure: wrapped and not cut, and in a font that has its letters."""

import textwrap
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_OWN_FAMILY = "DejaVu Sans"  # comes with matplotlib


def width_of(text: str) -> int:
    """Of its longest line, in narrow letters."""
    wide = ("W", "F")
    return max(sum(1 + (unicodedata.east_asian_width(c) in wide) for c in line) for line in text.split("\n"))


def wrapped(text: str, letters: float) -> str:
    """Each of its lines, in lines of about so many narrow letters."""
    lines = filter(None, text.split("\n"))
    return "\n".join(textwrap.fill(line, max(1, int(letters * len(line) / width_of(line)))) for line in lines)


def add_fonts(artist: Any) -> None:
    """Give each text inside it the system's fonts for the letters that matplotlib's own lacks."""
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            families = dict.fromkeys(filter(None, map(_family_for, text.get_text())))
            text.set_fontfamily([*text.get_fontfamily(), *families])


@cache
def _family_for(letter: str) -> str | None:
    """None if no other font is needed, or none has it."""
    if letter.isspace() or font_manager.get_font(font_manager.findfont(_OWN_FAMILY)).get_char_index(ord(letter)):
        return None
    return next((_registered(font) for font in _system_fonts() if font.get_char_index(ord(letter))), None)


@cache
def _registered(font: FT2Font) -> str:
    """Matplotlib's own list lacks whatever was installed after it first ran."""
    font_manager.fontManager.addfont(str(font.fname))
    return font.family_name


@cache
def _system_fonts() -> list[FT2Font]:
    """Regular ones without serifs first."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):  # FreeType cannot read them all
            fonts.append(FT2Font(path))
    usable = [font for font in fonts if font.scalable]
    return sorted(usable, key=lambda font: (font.style_name != "Regular", "Sans" not in font.family_name))
