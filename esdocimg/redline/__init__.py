"""Align the words of two versions of a document across lines, columns and pages, and say which went and came."""
