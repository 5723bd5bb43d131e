"""An Office file is drawn as it was printed: with the values that it holds, its final text and every letter."""

import io
import subprocess
import zipfile

import numpy as np
import pytest

from esdocimg.errors import UnreadableError
from esdocimg.reading import questions
from esdocimg.reading.documents import open_document
from esdocimg.reading.office import find_converter, rtf
from esdocimg.reading.office.settling import write_settled
from tests.reading.office_files import needs_libreoffice, open_document_file, powerpoint_file, word_file

BY = 'w:id="1" w:author="Ann" w:date="2019-03-14T00:00:00Z"'
DATE = r"DATE \@ &quot;d MMMM yyyy&quot;"


def printed(folder, name, content):
    """The words on each page, once it is certain that nothing is marked in colour."""
    (path := folder / name).write_bytes(content)
    with open_document(str(path)) as document:
        assert np.ptp(document.read(1, 500_000), axis=2).max() < 30
        return [" ".join(document.inspect(number, questions.text).split()) for number in range(1, document.pages + 1)]


def run(text, tag="t"):
    return f'<w:r><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}{instruction}{separate}{run(result)}{end}"


def code(text):
    return run(text, "instrText")


def row(text, mark=""):
    return f"<w:tr><w:trPr>{mark}</w:trPr><w:tc><w:p>{run(text)}</w:p></w:tc></w:tr>"


PRICE = f"""<w:p>{run("Pay ")}<w:del {BY}>{run("100", "delText")}</w:del><w:ins {BY}>{run("250")}</w:ins></w:p>"""
PAGE = field(code(" PAGE "), "9")


@needs_libreoffice
def test_a_word_file(tmp_path):
    body = f"""<w:p><w:fldSimple w:instr="{DATE}">{run("14 March 2019")}</w:fldSimple></w:p>{PRICE}
        <w:p>{field(code("IF ") + field(code("AUTHOR"), "Ann") + code(" = Ann yes no"), "yes")}</w:p>
        <w:p><w:pPr><w:rPr><w:del {BY}/></w:rPr></w:pPr>{run("to")}<w:moveFrom {BY}>{run("moved")}</w:moveFrom></w:p>
        <w:p>{run("day ")}<w:moveTo {BY}>{run("moved")}</w:moveTo></w:p>
        <w:tbl><w:tblGrid><w:gridCol w:w="3000"/></w:tblGrid>{row("gone", f"<w:del {BY}/>")}{row("row")}</w:tbl>
        <w:p><w:pPr><w:pageBreakBefore/></w:pPr>{run("end")}</w:p>"""
    header = f"<w:p>{field(code(' FILE') + code('NAME '), 'offer.docx')}{run(' ')}{PAGE}</w:p>"
    assert printed(tmp_path, "a.docx", word_file(body, header)) == [
        "offer.docx 1 14 March 2019 Pay 250 yes today moved row",
        "offer.docx 2 end",
    ]


def test_a_field_that_depends_on_the_page_or_has_no_result_is_left_to_be_evaluated(tmp_path):
    body = f"""<w:p>{field(code("= 1 + ") + PAGE, "10")}<w:fldSimple w:instr="DATE"/></w:p>"""
    write_settled(io.BytesIO(word_file(body)), ".docx", tmp_path / "a.docx")
    assert body in zipfile.Path(tmp_path / "a.docx", "word/document.xml").read_text()


@needs_libreoffice
def test_a_word_97_file(tmp_path):
    fields = f"""<w:p>{field(code("FILENAME"), "x")}{run(" ")}{PAGE}</w:p>"""
    (tmp_path / "offer.docx").write_bytes(word_file(fields + PRICE, fields))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [find_converter(), profile, "--headless", "--convert-to", "doc", "offer.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    content = (tmp_path / "offer.doc").read_bytes()
    assert printed(tmp_path, "a.doc", content) == ["offer.docx 1 offer.docx 1 Pay 250"]


@needs_libreoffice
def test_a_rich_text_file(tmp_path):
    content = rb"""{\rtf1\ansi{\*\revtbl{Unknown;}{Ann;}}
        {\header{\field{\*\fldinst{ FILENAME }}{\fldrslt{offer.rtf}}} {\field{\*\fldinst PAGE}{\fldrslt 9}}\par}
        {\field{\*\fldinst DATE \\@ "d MMMM yyyy"}{\fldrslt 14 March 2019}}\par
        Pay {\deleted\revauthdel1 1\'30\u48?\par}{\revised\revauth1 25}\deleted\b0 9\deleted0 0\par}"""
    assert printed(tmp_path, "a.rtf", content) == ["offer.rtf 1 14 March 2019 Pay 250"]


def test_rich_text_keeps_its_binary_data_and_its_words_apart():
    assert rtf.settled(rb"{\rtf1 {\pict\bin3 }\{}\b\revised 1\{}") == rb"{\rtf1 {\pict \bin3 }\{}\b 1\{}"


@needs_libreoffice
def test_an_opendocument_text(tmp_path):
    who = '<office:change-info><creator xmlns="http://purl.org/dc/elements/1.1/">Ann</creator></office:change-info>'
    body = f"""<text:tracked-changes>
        <text:changed-region text:id="a"><text:deletion>{who}<text:p>100</text:p></text:deletion></text:changed-region>
        <text:changed-region text:id="b"><text:insertion>{who}</text:insertion></text:changed-region>
        </text:tracked-changes>
        <text:p><text:date>14 March 2019</text:date> <text:file-name>offer.odt</text:file-name></text:p>
        <text:p>Pay <text:change text:change-id="a"/><text:change-start text:change-id="b"/>250<text:change-end
        text:change-id="b"/> on page <text:page-number text:select-page="current">9</text:page-number></text:p>"""
    assert printed(tmp_path, "a.odt", open_document_file("text", body)) == ["14 March 2019 offer.odt Pay 250 on page 1"]


@needs_libreoffice
def test_a_powerpoint_file(tmp_path):
    date, number = (f'<a:fld type="{kind}"><a:t>9 May </a:t></a:fld>' for kind in ("datetime1", "slidenum"))
    assert printed(tmp_path, "a.pptx", powerpoint_file(date + number)) == ["9 May 1"]


@needs_libreoffice
def test_a_letter_that_no_font_has_fails_the_file_and_a_symbol_does_not(tmp_path):
    symbol, letter = "\u2e5c", "\ua7d0"  # Both are from Unicode 14, and few fonts have them.
    if subprocess.run(["fc-list", f":charset={ord(letter):x}"], capture_output=True, check=True).stdout:
        pytest.skip("a font has the letter")
    content = open_document_file("text", f"<text:p>Œuvre {symbol} fifty Ω</text:p>")
    assert "fifty" in printed(tmp_path, "a.odt", content)[0]
    with pytest.raises(UnreadableError, match=f"no installed font has letters such as its {letter}"):
        printed(tmp_path, "b.odt", open_document_file("text", f"<text:p>Œuvre {symbol} {letter}</text:p>"))
