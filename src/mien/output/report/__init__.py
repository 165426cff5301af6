"""`<stem>.html`: one page for a clip, which works offline."""

SUFFIX = ".html"
