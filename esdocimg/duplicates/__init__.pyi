from .grouping import find_duplicates as find_duplicates
from .records import Duplicates as Duplicates
from .records import FileGroup as FileGroup
from .records import Group as Group
from .records import RelatedFile as RelatedFile
from .records import Twin as Twin
