"""Stacks whose pages are entangled in every way that PDF allows, and the means to look into their parts."""

import io
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name, String
from PIL import ExifTags, Image

from esdocimg import SortedDocument, SortedPage
from esdocimg.reading.documents import open_document
from esdocimg.splitting.binding import Binder
from esdocimg.splitting.objects import saved
from esdocimg.splitting.plans import plan_parts
from esdocimg.stacks.sheets import Sheet
from tests.reading.samples import encoded

SIDE = 200
UPRIGHT = ((0, 0), (1, 0), (1, 1), (0, 1))


def document(path, *pages):
    """Each page is its number in the stack, or that and its outline."""
    placed = [each if isinstance(each, tuple) else (each, None) for each in pages]
    return SortedDocument(path, tuple(SortedPage(n, at, "same", outline=o) for n, (at, o) in enumerate(placed, 1)))


def bound(folder, files, documents, password=None):
    """The parts' contents by their documents' paths, made in this process, which is quicker than in a worker."""
    sheets = []
    for index, content in enumerate(files):
        (path := Path(folder, f"file-{index}")).write_bytes(content)
        with open_document(content, password) as opened:
            sheets += [Sheet(str(path), number, path.name) for number in range(1, opened.pages + 1)]
    with closing(Binder(password)) as binder:
        return {plan.path: next(binder.bind(plan)).content for plan in plan_parts(sheets, documents)}


def drawn(content, password=None, pixels=SIDE * SIDE):
    with open_document(content, password) as opened:
        return [opened.read(number, pixels) for number in range(1, opened.pages + 1)]


def opened(content, **options):
    return pikepdf.open(io.BytesIO(content), **options)


def laid_open(content, password=""):
    """All that a PDF holds, decrypted and decompressed."""
    with opened(content, password=password) as pdf:
        return saved(pdf, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.generalized)


def secrets_in(content):
    """The page and the hiding place of each secret."""
    return {(int(page), place.decode()) for page, place in re.findall(rb"secret-(\d+)-([a-z]+)", laid_open(content))}


def with_position(image):
    """A JPEG that says where it was taken, as a camera's does."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"secret-0-position"
    return encoded(image, "JPEG", exif=exif, xmp=b"secret-0-position", comment="secret-0-position")


class Entangled:
    """A PDF whose pages each own secrets, named `secret-PAGE-PLACE`. Those of page 0 are the whole file's.

    `sharing` says where the one dictionary of all resources is found: on each `page`, in the `tree` of pages, or also
    in `every` form, pattern and font. Each of the TRAITS is a method that adds something to a page, and shows it.
    """

    def __init__(self, pages, sharing):
        self.pdf = pdf = pikepdf.new()
        kinds = ("XObject", "Font", "Pattern", "Shading", "ExtGState", "ColorSpace", "Properties")
        self.resources = pdf.make_indirect(Dictionary(**{kind: Dictionary() for kind in kinds}))
        self.inner = {"Resources": self.resources} if sharing == "every" else {}
        self.pages = [pdf.add_blank_page(page_size=(SIDE, SIDE)).obj for _ in pages]
        self.kept = set()
        """The secrets that must stay with their pages."""
        self._add_trees()
        for self.number, traits in enumerate(pages, 1):
            self.page = self.pages[self.number - 1]
            self.page.Annots, self.page.Resources = [], self.resources
            content = f"% {self.secret('content')}\n0 {10 * self.number} m 9 0 l S\n"
            for slot, trait in enumerate(sorted(traits)):
                self.corner = 20 + 36 * (slot % 5), 36 * (slot // 5)
                content += "q 30 0 0 30 {} {} cm {} Q\n".format(*self.corner, getattr(self, trait)() or "")
            self.page.Contents = pdf.make_stream(content.encode())
        if sharing == "tree":
            pdf.Root.Pages.Resources = self.resources
            for page in self.pages:
                del page.Resources

    def _add_trees(self):
        pdf, new = self.pdf, self.pdf.make_indirect
        pdf.docinfo.Title = "secret-0-title"
        pdf.Root.Metadata = pdf.make_stream(b"<x>secret-0-xmp</x>", Type=Name.Metadata, Subtype=Name.XML)
        pdf.attachments["all.csv"] = b"secret-0-attachment"
        self.fields = new(Dictionary(T="form", Kids=[]))
        self.radios = new(Dictionary(T="choice", FT=Name.Btn, Ff=1 << 15, Kids=[], Opt=[]))
        xfa, fonts = pdf.make_stream(b"secret-0-xfa"), self.resources
        pdf.Root.AcroForm = Dictionary(Fields=[self.fields, self.radios], XFA=xfa, DR=fonts, CO=[], DA="0 g")
        pdf.Root.OCProperties = Dictionary(OCGs=[], D=Dictionary(OFF=[], Order=[]))
        pdf.Root.StructTreeRoot = new(Dictionary(Type=Name.StructTreeRoot, K=[]))
        pdf.Root.Dests = Dictionary()
        self.notes = []
        self.glyphs = new(Dictionary(Type=Name.Font, Subtype=Name.Type3, CharProcs=Dictionary(), **self.inner))
        self.glyphs.FontBBox, self.glyphs.FontMatrix = [0, 0, 1, 1], [1, 0, 0, 1, 0, 0]
        self.glyphs.FirstChar, self.glyphs.LastChar, self.glyphs.Widths = 65, 90, [1] * 26
        self.glyphs.Encoding = Dictionary(Differences=[65, *(Name(f"/{chr(code)}") for code in range(65, 91))])

    def secret(self, place, kept=True):
        if kept:
            self.kept.add((self.number, place))
        return f"secret-{self.number}-{place}"

    def named(self, kind, resource):
        name = f"/R{len(self.resources[f'/{kind}'].keys())}"
        self.resources[f"/{kind}"][name] = resource
        return name

    def scan(self, place="scan", kept=True):
        samples = self.secret(place, kept).encode()
        size = {"Width": len(samples), "Height": 1, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
        return f"{self.named('XObject', self.pdf.make_stream(samples, Subtype=Name.Image, **size))} Do"

    def form(self, content, **entries):
        return self.pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=[0, 0, 1, 1], **self.inner | entries)

    def annotation(self, subtype, place, **entries):
        x, y = self.corner
        look = Dictionary(N=self.form(self.scan(f"{place}look"), Resources=self.resources))
        entries = {"Subtype": Name(subtype), "Rect": [x, y, x + 30, y + 30], "F": 4, "AP": look} | entries
        self.page.Annots.append(made := self.pdf.make_indirect(Dictionary(P=self.page, **entries)))
        return made

    def nested_forms(self):
        inner = self.named("XObject", self.form(self.scan("nested")))
        return f"{self.named('XObject', self.form(f'{inner} Do'))} Do"

    def inline_image(self):
        space = Array([Name.Indexed, Name.DeviceGray, 1, String(self.secret("palette"))])
        return f"BI /W 2 /H 1 /BPC 8 /CS {self.named('ColorSpace', space)} /F /AHx ID 0001> EI"

    def photograph(self):
        size = {"Width": 8, "Height": 8, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
        jpeg = with_position(Image.new("L", (8, 8), 20 * self.number)).hex().encode() + b">"
        image = self.pdf.make_stream(jpeg, Subtype=Name.Image, Filter=[Name.ASCIIHexDecode, Name.DCTDecode], **size)
        image.Metadata = self.pdf.Root.Metadata
        return f"{self.named('XObject', image)} Do"

    def pattern(self):
        tiles = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "BBox": [0, 0, 9, 9], "XStep": 9, "YStep": 9}
        tile = self.pdf.make_stream(f"9 0 0 9 0 0 cm {self.scan('tile')}".encode(), Resources=self.resources, **tiles)
        return f"/Pattern cs {self.named('Pattern', tile)} scn 0 0 1 1 re f"

    def shading(self):
        samples = self.secret("shading").encode()
        ramp = {"FunctionType": 0, "Domain": [0, 1], "Range": [0, 1], "Size": [len(samples)], "BitsPerSample": 8}
        axial = {"ShadingType": 2, "ColorSpace": Name.DeviceGray, "Coords": [0, 0, 1, 0]}
        name = self.named("Shading", Dictionary(Function=self.pdf.make_stream(samples, **ramp), **axial))
        return f"0 0 1 1 re W n {name} sh"

    def soft_mask(self):
        group = self.form(self.scan("mask"), Resources=self.resources, Group=Dictionary(S=Name.Transparency))
        group.Group.CS = Name.DeviceGray
        state = Dictionary(SMask=Dictionary(S=Name.Luminosity, G=group))
        return f"{self.named('ExtGState', state)} gs 0 0 1 1 re f"

    def glyph(self):
        letter = chr(64 + self.number)
        self.glyphs.CharProcs[f"/{letter}"] = self.pdf.make_stream(f"1 0 d0 {self.scan('glyph')}".encode())
        plain = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
        others = f"q BT {self.named('Font', plain)} 0.2 Tf (ABCDEF) Tj ET Q"
        shown = self.named("XObject", self.form(f"BT [({letter})] TJ ET"))
        return f"{self.named('Font', self.glyphs)} 1 Tf {others} {shown} Do"

    def hidden_layer(self):
        layer, layers = Dictionary(Type=Name.OCG, Name=self.secret("layer")), self.pdf.Root.OCProperties
        layers.OCGs.append(layer := self.pdf.make_indirect(layer))
        layers.D.OFF.append(layer)
        layers.D.Order.append([self.secret("heading", kept=False), layer])
        return f"/OC {self.named('Properties', layer)} BDC 0 0 1 1 re f EMC"

    def text_field(self):
        value = self.secret("value")
        field = self.annotation("/Widget", "field", FT=Name.Tx, T=f"name{self.number}", V=value, Parent=self.fields)
        self.fields.Kids.append(field)
        self.pdf.Root.AcroForm.CO.append(field)

    def radio_button(self):
        button, state = self.annotation("/Widget", "radio", Parent=self.radios, AS=Name.Off), self.secret("state")
        button.AP.N = Dictionary({"/Off": button.AP.N, f"/{state}": button.AP.N})
        self.radios.Kids.append(button)
        self.radios.Opt.append(self.secret("label"))
        self.radios.V = Name(f"/{state}")

    def reset_button(self):
        action = Dictionary(S=Name.ResetForm, Fields=[*self.fields.Kids, self.radios], Private=self.pdf.Root)
        button = self.annotation("/Widget", "reset", FT=Name.Btn, Ff=1 << 16, T=f"reset{self.number}", A=action)
        self.pdf.Root.AcroForm.Fields.append(button)

    def signature(self):
        value = Dictionary(ByteRange=[0, 1, 2, 3], Reference=[Dictionary(Data=self.pdf.Root)])
        value.Contents = self.secret("certificate", kept=False)
        field = self.annotation("/Widget", "signature", FT=Name.Sig, T=f"signature{self.number}", V=value)
        self.pdf.Root.AcroForm.Fields.append(field)

    def note(self):
        note = self.annotation("/Stamp", "note", Contents=self.secret("note"))
        if self.notes:
            note.IRT, note.P, self.notes[-1].Popup = self.notes[-1], self.pages[0], note
        self.notes.append(note)

    def pinned_file(self):
        file = Dictionary(F="a.txt", EF=Dictionary(F=self.pdf.make_stream(self.secret("file").encode())))
        self.annotation("/FileAttachment", "pin", FS=file)

    def links(self):
        structure = self.pdf.Root.StructTreeRoot
        structure.K.append(self.pdf.make_indirect(Dictionary(S=Name.P, P=structure, Alt=self.secret("alt", False))))
        for number, page in enumerate(self.pages, 1):
            name = Name(f"/secret-{number}-destination")
            self.pdf.Root.Dests[name] = [page, Name.Fit]
            action = Dictionary(S=Name.GoTo, D=[page, Name.Fit], SD=[structure.K[0], Name.Fit])
            for leading in ({"Dest": name}, {"A": action}):
                self.page.Annots.append(Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Border=[0, 0, 0], **leading))

    def extras(self):
        """What a page holds of the one before it, as after an editor has replaced or moved pages."""
        self.scan("unused", kept=False)
        other = self.pdf.make_stream(f"secret-{self.number - 1}-extra".encode())
        self.page.Thumb, self.page.Metadata, self.page.PieceInfo = other, other, Dictionary(Editor=other)
        self.page.B = [Dictionary(T=Dictionary(I=Dictionary(Title="secret-0-article")))]
        with self.pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem(self.secret("bookmark", kept=False), self.number - 1))


TRAITS = (
    *("scan", "nested_forms", "inline_image", "photograph", "pattern", "shading", "soft_mask", "glyph", "hidden_layer"),
    *("text_field", "radio_button", "reset_button", "signature", "note", "pinned_file", "links", "extras"),
)


def same_pictures(first, second):
    return len(first) == len(second) and all(map(np.array_equal, first, second))
