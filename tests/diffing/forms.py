import io
import random

from reportlab.lib.colors import black
from reportlab.pdfgen.canvas import Canvas

from benchmarks import paperwork


def form(*values):
    """A PDF with a text field for each value that is not None."""
    canvas = Canvas(content := io.BytesIO())
    for row, text in enumerate(paperwork.contract(random.Random(2), "Helvetica", 12).texts[:14]):
        canvas.drawString(text.x, 770 - 18 * row, text.words)
    for row, value in enumerate(values):
        if value is not None:
            canvas.acroForm.textfield(value, x=65, y=440 - 50 * row, width=300, height=30, borderColor=black)
    canvas.showPage()
    canvas.save()
    return content.getvalue()
