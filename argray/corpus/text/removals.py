"""What forums, and the tools that wipe an account, leave in place of a message."""

import re

_LONGEST_NOTICE = 400
_NOTICE = re.compile(
    r"""\s*(?:
        \\?\[\s?(deleted(?:\ by\ \w+)?)\s?\\?\]
        | \\?\[\s?(?:removed(?:\ by\ (?:reddit\b(?:[^\[\]]|\[[^\[\]]*\])*?|\w+))?
            |unavailable|dead|flagged)\s?\\?\]
        | Comment\ (?:(deleted)\ by\ user|removed\ by\ (?:moderator|Reddit))
        | (?:<p>)?\(((?:post|topic)\ (?:deleted|withdrawn)\ by\ author)[^()]*\)(?:</p>)?
        | (?:<p>)?(?:This|Your)\ post\ was\ flagged\ by\ the\ community
            (?:\ and\ is\ temporarily\ hidden\.
            |\.\ Please\ (?:<a[^<>]*>)?see\ your\ messages(?:</a>)?\.)(?:</p>)?
    )\s*""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
"""This matches a removal notice. A group is caught only where the writer deleted the message."""
_TOOLS = re.compile(
    r"""(?:^|\.\.\.\ |--\ |\ [`*]+\ ?)[ *_`^(]*(?:
        This\ (?:post|comment|message)\ (?:was|has\ been)\ (?:mass\ )?
            (?:deleted|edited|removed|redacted|anonymized)[^\n]{0,60}?Redact
        | mass\ (?:edited|deleted)\ with\ \S*redact
        | This\ (?:post|comment)\ (?:was|has\ been)\ (?:overwritten|edited|deleted)\ (?:by|with|using)\s
            [^\n]{0,60}?(?:script|Power\ ?Delete\ ?Suite)
    )""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)


def gone(text: str) -> str | None:
    """Say why a text is no longer the writer's, such as `deleted`, or None if it still is."""
    may_be_notice = "]" in text or ")" in text or "Comment " in text or " flagged " in text
    if len(text) < _LONGEST_NOTICE and may_be_notice and (notice := _NOTICE.fullmatch(text)):
        return "deleted" if any(notice.groups()) else "removed"
    if "edact" not in text and "overwritten" not in text and "Suite" not in text:
        return None
    # Whoever writes about such a notice quotes it, or goes on below it.
    lines = [line for line in text[-2000:].splitlines() if line.strip()]
    stands_first = "overwritten" in text[:60] or "[Redact](" in text[:120]
    tool_lines = lines[:1] + lines[-1:] if stands_first else lines[-1:]
    quoted = any(line.lstrip().startswith((">", "&gt;", '"')) for line in tool_lines)
    return "overwritten" if not quoted and any(map(_TOOLS.search, tool_lines)) else None
