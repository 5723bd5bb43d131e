from .duplicates import write_report as write_report
from .redlines import write_redline as write_redline
from .spreadsheet import forms_to_csv as forms_to_csv
from .spreadsheet import to_csv as to_csv
