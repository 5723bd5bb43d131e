"""A part draws like its pages in the stack, and holds nothing of other pages."""

import io
import shutil
import struct
import subprocess

import numpy as np
import pikepdf
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pikepdf import Dictionary, Name
from PIL import Image

from esdocimg import Library, SortedDocument, SortedPage
from esdocimg.splitting.objects import saved
from tests.reading.samples import encoded, page_image, text_pdf
from tests.reading.test_reading_omissions import portfolio
from tests.splitting.stacks import (
    TRAITS,
    Entangled,
    bound,
    document,
    drawn,
    laid_open,
    opened,
    same_pictures,
    secrets_in,
)

UPSIDE_DOWN = ((1, 1), (0, 1), (0, 0), (1, 0))


def stack_of(*pages):
    return saved(Entangled(pages, "every").pdf)


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    pages=st.lists(st.sets(st.sampled_from(TRAITS)), min_size=4, max_size=4),
    sharing=st.sampled_from(["page", "tree", "every"]),
    order=st.permutations([1, 2, 3, 4]),
    cut=st.integers(1, 3),
)
@example(pages=[TRAITS] * 4, sharing="every", order=[4, 2, 1, 3], cut=2)
@example(pages=[TRAITS] * 4, sharing="tree", order=[1, 2, 3, 4], cut=1)
def test_a_part_draws_like_its_pages_and_holds_nothing_of_others(tmp_path, pages, sharing, order, cut):
    stack = Entangled(pages, sharing)
    content, wanted = saved(stack.pdf), {"ann": order[:cut], None: sorted(order[cut:])}
    parts, originals = bound(tmp_path, [content], [document("ann", *wanted["ann"])]), drawn(content)
    for path, numbers in wanted.items():
        assert same_pictures(drawn(parts[path]), [originals[number - 1] for number in numbers])
        assert secrets_in(parts[path]) == {secret for secret in stack.kept if secret[0] in numbers}


READERS = {
    "pdftoppm": "-r 72 {file} {file}",
    "gs": "-q -dBATCH -dNOPAUSE -sDEVICE=ppmraw -r72 -sOutputFile={file}-%d.ppm {file}",
}


@pytest.mark.parametrize("reader", READERS)
def test_other_readers_draw_a_part_like_its_pages(tmp_path, reader):
    if not shutil.which(reader):
        pytest.skip(f"{reader} is not installed")
    (tmp_path / "stack").write_bytes(content := stack_of(*[TRAITS] * 3))
    (tmp_path / "part").write_bytes(bound(tmp_path, [content], [document("ann", 3, 1)])["ann"])
    for file in ("stack", "part"):
        command = [reader, *READERS[reader].format(file=file).split()]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for ours, theirs in ((1, 3), (2, 1)):
        pages = [np.array(Image.open(tmp_path / f"{name}.ppm"), int) for name in (f"part-{ours}", f"stack-{theirs}")]
        # Ghostscript shades a pattern a little otherwise if a soft mask is among its resources, even an unused one.
        assert np.abs(pages[0] - pages[1]).max() < 20


def test_fields_keep_their_names_and_those_of_two_files_stay_apart(tmp_path):
    form = stack_of(*[["text_field", "radio_button"]] * 3)
    with opened(bound(tmp_path, [form, form], [document("ann", 1, 4, 2)])["ann"]) as part:
        fields = {str(each.T): each for each in part.Root.AcroForm.Fields}
        assert list(fields) == ["choice", "form", "choice (2)", "form (2)"]
        assert [(str(each.T), str(each.V)) for each in fields["form"].Kids] == [
            ("name1", "secret-1-value"),
            ("name2", "secret-2-value"),
        ]
        assert (fields["choice"].V, len(fields["choice"].Kids)) == (Name.Off, 2)
        assert part.pages[1].Annots[1].Parent.objgen == fields["form (2)"].objgen


def test_links_within_a_part_lead_where_they_did(tmp_path):
    with opened(bound(tmp_path, [stack_of(["links"], [], [])], [document("ann", 3, 1)])["ann"]) as part:
        places = [(link.Dest if "/Dest" in link else link.A.D)[0] for link in part.pages[1].Annots]
        assert [pikepdf.Page(page).index for page in places] == [1, 1, 0, 0]


def test_a_document_that_is_a_whole_file_is_that_file(tmp_path):
    signed, plain, member = stack_of(["signature"], ["scan"]), text_pdf(1, 2), text_pdf(3)
    documents = [document("signed", 2, (1, UPSIDE_DOWN)), document("plain", 3, 4), document("member", 6)]
    parts = bound(tmp_path, [signed, plain, portfolio(member)], documents)
    assert [parts[each.path] for each in documents] == [signed, plain, member]
    with opened(parts[None]) as cover:
        assert (len(cover.pages), len(cover.attachments)) == (1, 0)


def test_a_part_with_all_the_print_of_a_file_has_its_attachments_and_the_signed_original(tmp_path):
    signed, blank = stack_of(["signature"], []), SortedDocument(None, (SortedPage(None, 2, "extra", blank=True),))
    parts = bound(tmp_path, [signed], [document("ann", 1), blank])
    with opened(parts["ann"]) as ann, opened(parts[None]) as rest:
        attached = {name: each.get_file().read_bytes() for name, each in ann.attachments.items()}
        assert attached == {"file-0.pdf": signed, "all.csv": b"secret-0-attachment"}
        assert not rest.attachments


def test_what_no_part_can_hold_is_told_once(tmp_path, caplog):
    Library.split(stack_of(["signature"], []), [document("ann", 1), document("bob", 2)], tmp_path)
    start = "file 1 of the stack is split among several files, and none of them has"
    assert caplog.messages == [f"{start} its digital signature.", f"{start} the files attached to it."]


@pytest.mark.parametrize(("user", "revision"), [("sesame", 6), ("sésame", 4), ("", 4)])
def test_the_parts_of_a_locked_file_are_locked_alike(tmp_path, user, revision):
    lock = pikepdf.Encryption(owner="owner", user=user, R=revision, allow=pikepdf.Permissions(extract=False))
    locked = saved(Entangled([["scan"], ["scan"]], "page").pdf, encryption=lock)
    documents = [document("ann", 1), document("bob", 3, (2, UPSIDE_DOWN)), document("cat", 4)]
    parts = bound(tmp_path, [locked, text_pdf(1, 2)], documents, user)
    assert b"secret-1-scan" in laid_open(parts["ann"], user)
    for name in ("ann", "bob"):
        with opened(parts[name], password=user) as part:
            assert (part.is_encrypted, part.allow.extract, part.owner_password_matched) == (True, False, False)
        if user:
            with pytest.raises(pikepdf.PasswordError):
                opened(parts[name])
    with opened(parts["cat"]) as part:
        assert not part.is_encrypted


def test_a_member_of_a_locked_portfolio_does_not_come_out_unlocked(tmp_path):
    with opened(portfolio(text_pdf(1), encoded(page_image()))) as pdf:
        locked = saved(pdf, encryption=pikepdf.Encryption(owner="owner", user="sesame"))
    for part in bound(tmp_path, [locked], [document("ann", 2), document("bob", 3)], "sesame").values():
        assert len(drawn(part, "sesame")) == 1
        with pytest.raises(pikepdf.PasswordError):
            opened(part)


def test_a_page_that_is_a_crop_of_a_spread_does_not_hold_the_other_half(tmp_path):
    spread = Image.new("RGB", (200, 100), "red")
    spread.paste("blue", (100, 0, 200, 100))
    with opened(encoded(spread, "PDF")) as pdf:
        pdf.pages.append(pdf.pages[0])
        pdf.pages[0].CropBox, pdf.pages[1].CropBox = [0, 0, 98, 100], [102, 0, 200, 100]
        parts = bound(tmp_path, [saved(pdf)], [document("ann", 1)])
    for path, absent in (("ann", 2), (None, 0)):
        with opened(parts[path]) as part:
            [image] = part.pages[0].Resources.XObject.as_dict().values()
            assert np.asarray(pikepdf.PdfImage(image).as_pil_image())[..., absent].max() < 100


def test_a_jbig2_scan_leaves_the_shapes_of_all_pages_behind(tmp_path):
    def segment(number, kind, page, content):
        return struct.pack(">IBBBI", number, kind, 0, page, len(content)) + content

    image = page_image().convert("1").crop((0, 0, 301, 400))
    tiff = encoded(image, "TIFF", compression="group4")
    tags = Image.open(io.BytesIO(tiff)).tag_v2
    area = struct.pack(">IIII", *image.size, 0, 0)
    scan = segment(1, 48, 1, area + b"\0\0\0") + segment(
        2, 38, 1, area + b"\0\1" + tiff[tags[273][0] :][: tags[279][0]]
    )
    with opened(encoded(image, "PDF", save_all=True, append_images=[image])) as pdf:
        shapes = Dictionary(JBIG2Globals=pdf.make_stream(segment(0, 62, 0, b"\x20\0\0\0secret-0-shapes")))
        pdf.pages[0].Resources.XObject.image.write(scan, filter=Name.JBIG2Decode, decode_parms=shapes)
        part = bound(tmp_path, [stack := saved(pdf)], [document("ann", 1)])["ann"]
    assert (secrets_in(stack), secrets_in(part)) == ({(0, "shapes")}, set())
    assert same_pictures(drawn(part), drawn(stack)[:1])
    assert drawn(part)[0].std() > 20


@pytest.mark.parametrize("damage", [(b"/Count 3", b"/Count 2"), (b"/FlateDecode", b"/FlateDecodX")])
def test_pages_that_qpdf_reads_otherwise_are_drawn_as_they_were_sorted(tmp_path, damage):
    with opened(text_pdf(1, 2, 3)) as pdf:
        pdf.pages[1].contents_add(b"0 0 99 99 re f")
        stack = saved(pdf).replace(*damage, 1)
    part = bound(tmp_path, [stack], [document("ann", 2, 1)])["ann"]
    for ours, theirs in zip(drawn(part, pixels=2000), drawn(stack, pixels=2000)[1::-1], strict=True):
        assert np.abs(ours.astype(int) - theirs).mean() < 5
