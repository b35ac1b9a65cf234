"""Finds the encoding of a text file."""

import codecs
import re
from pathlib import Path

from somviz.readers import limits
from somviz.readers.read_log import ReadLog

UTF_8 = "utf-8-sig"
_WESTERN = "cp1252"
_OTHER_SCRIPTS = {
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
}
_CODE_PAGES = {
    _WESTERN: "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1257": "Baltic (Windows-1257)",
    "mac-roman": "Western (Mac OS)",
    "cp850": "Western (DOS)",
} | _OTHER_SCRIPTS
_USUAL_IN_WESTERN = "àáâãäåæçèéêíñóôöøúüÀÁÂÃÄÅÆÇÈÉÊÍÑÓÔÖØÚÜß«»“”„…€°¿¡\u2018\u2019\u2013\u2014\xa0".encode(_WESTERN)


def find_encoding(path: Path, log: ReadLog) -> str:
    """Returns the encoding, judged by the first stretch that is not plain ASCII, wherever in the file that is."""
    with path.open("rb") as file:
        while (sample := file.read(2**18) + file.readline(limits.LINE_LENGTH)) and sample.isascii():
            pass
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        log.traits.append("UTF-16")
        return "utf-16"
    if sample.decode(errors="ignore").encode() == sample:
        return UTF_8
    encoding = log.ask("encoding", "Encoding", _guess_code_page(sample), _CODE_PAGES)
    log.traits.append(_CODE_PAGES[encoding])
    return encoding


def _guess_code_page(sample: bytes) -> str:
    """Returns the Western code page, unless special letters come in runs and some are unusual in Western text.

    A few letters can tell neither one Latin page from another, nor `äöü` from a Cyrillic word.
    """
    if not re.search(rb"[\x80-\xff]{3}", sample) or sample.translate(None, _USUAL_IN_WESTERN).isascii():
        return _WESTERN
    import chardet

    words = b" ".join(dict.fromkeys(word for word in re.split(rb"[\0-9:;]+", sample) if not word.isascii()))
    possible = [name for name in (_WESTERN, *_OTHER_SCRIPTS) if "\ufffd" not in words.decode(name, "replace")]
    found = chardet.detect(words, include_encodings=possible or [_WESTERN], compat_names=False)["encoding"]
    name = codecs.lookup(found or _WESTERN).name.replace("big5hkscs", "cp950")
    return name if name in _CODE_PAGES else _WESTERN
