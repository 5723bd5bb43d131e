from .duplicates import write_report as write_report
from .spreadsheet import to_csv as to_csv
