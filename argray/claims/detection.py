"""Whether a sentence asserts something that could be said again elsewhere.

The word lists are English. In another language only a sentence's length and its last mark count.
"""

import re

_GRAMMAR = """
a about above actually after again against ago ah all almost along already also although always am an and
another any anybody anymore anyone anything anyway anyways anywhere are aren't around as at away back be
because been before being below between both but by can can't cannot cant could couldn't did didn't didnt do
does doesn't doesnt doing don't done dont down during each either else enough especially etc even ever every
everybody everyone everything far few for from further get gets getting go goes going gonna got gotta had
hadn't has hasn't have haven't having he her here hers herself him himself his how however i if im in indeed
instead into is isn't isnt it its itself ive just kind kinda least less let like lot lots made make makes
making many may maybe me might mine more most much must my myself neither never no nobody none nor not nothing
now of off often on once one ones only onto or other others otherwise our ours out over own perhaps pretty
probably quite rather really same shall she should shouldn't since so some somebody someone something
sometimes sort still such than that thats the their theirs them themselves then there therefore these they
thing things this those though through thus till to too two u under unless until up upon ur us very was wasn't
way we well were weren't what whatever when where whether which while who whole whom whose why will with
without won't would wouldn't yet you your youre yours yourself
"""
_TALK = """
absolutely add added address admit advice agree agreed agreeing amazing amen answer answered answering answers
apologies apologise apologize apparently appreciate appreciated argue arguing argument arguments article ask
asked asking assume awesome awful bad basically believe best bet better big bingo bit bless bro btw buddy bye
came care case certainly check cheers claim claims clarification clarify clarifying clear clearly come comment
commenting comments complete completely concede conclusion confused congrats congratulations context continued
cool correct correctly course crap curious damn day dear debate definitely difference different disagree
discuss discussion doubt downvote downvoted downvotes dude earlier easy edit edited entirely eta exact exactly
example examples excellent explain explained explanation fact fair false feedback feel figured find fine first
follow following forum found friend fuck fucking fully fun funny fwiw give given glad gold good gosh great
guess guy guys ha haha hahaha happen happened happens happy hard hear heard hell hello help helpful helps hey
hi hmm hmmm holy honest honestly hope hopefully hoping horrible huge huh idea idk imho imo incorrect info
information input interested interesting issue keep kidding knew know last later laugh link links literally
little lmao lol long look looking looks luck man mate matter mean meant mention mentioned mind missed missing
mistake misunderstood need needs next nice nonsense nope note noted obvious obviously oh ok okay omg oops op
opinion opinions original part perfect perfectly personally perspective please point points possible possibly
post posted posting posts precisely previous problem put question questions quote quoted read reading real
reason reddit regards replied replies reply respond responded response responses rest ridiculous right sad
said say saying says second see seem seems seen sense seriously sharing shit sigh silly similar simple simply
situation sorry sound sounds source sources spot start stated statement stop story stranger stuff sub subject
subreddit sucks suggest summary suppose sure surprised take talk talking tbh tell terrible thank thanks think
thinking thought thoughts thread threads time tl tldr dr told topic total totally tried true try trying typo
ugh uh um understand understanding understood update updated upvote upvoted upvotes valid view wait want
wanted weird welcome wish wonder wonderful wondering word words worries wow write writing wrong wrote wtf yay
yea yeah yep yes yikes yup
"""
_VERDICTS = """
nta yta esh nah ywbta ywnbta wibta yntah ytah ntah aita aitah ta ah asshole assholes ahole hole arsehole cmv
gentle soft major massive hundred percent slight vote verdict judgement judgment
"""
GRAMMAR = frozenset(_GRAMMAR.split())
_EMPTY = GRAMMAR | frozenset(_TALK.split()) | frozenset(_VERDICTS.split())

VERDICT = re.compile(r"(?i)\b(?:nta|yta|esh|nah|ywbta|ywnbta|cmv)\b")
"""A forum's own tag, such as AmItheAsshole's verdicts or ChangeMyView's `CMV`."""
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\w)/?[ur]/[\w-]+|@\w+|\bemoticon_\w+")
# A script without spaces has about a word in every two characters.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]+(?:'[^\W\d_]+)?")
_CLITIC = re.compile(r"'(?:s|re|ve|ll|d|m)$")
_NO_STATEMENT = re.compile(r"(?:[?？؟][?!.…\s]*|[:：])[\"'”’)\]]*$")
_COURTESY = re.compile(
    r"^\W*(?:(?:and|but|so|ok|okay|oh|well|also|anyway|edit|nta|yta|esh|nah)\W+)*"
    r"(?:(?:many )?thanks\b(?! to\b)|thank you|(?:good|best of) luck|congrat|welcome to|happy cake"
    r"|(?:i'm |i am )?(?:so |really |very )*sorry (?:for|that|to|about|you)|i (?:really )?(?:hope|wish you)\b"
    r"|aita\b|wibta\b|posted by\b|originally posted|last edited|sent from my)"
)
_NOTICE = re.compile(
    r"i(?: am|'m) a bot\b|action was performed automatically|beep,? boop|\d delta awarded"
    r"|your (?:comment|post|submission) (?:has been|was) (?:\w+ )?removed|this is a footnote from"
    r"|anonymized with redact|another bot replied"
)
_BOILERPLATE = re.compile(
    r"(?:contact|message) the mod|delta(?:s|\(s\)) (?:awarded|in this)|delta system|a copy of the above"
    r"|see the wiki|(?:violat\w+|breaking) rule \w\b|(?:our|the subreddit) rules before|click to expand"
    r"|!delta|award\w* (?:\w+ ){0,2}delta|chang\w+ (?:my|your) view|^please provide"
    r"|throwaway (?:account|because|as|since|for)|the free encyclopedia|^\W*(?:posted|born|died|date|joined):"
)
_IDIOM = re.compile(
    r"^\W*(?:jesus christ|oh my god)\W*$|nail on the head|took the words"
    r"|rocket science|bridge\b.{0,25}\bs[ae]l"
)
_AUTOBIOGRAPHY = re.compile(
    r"^\W*(?:and |so )?(?:(?:my \w+ and )?i|we)"
    r"(?:'ve been| have been| had been| was born|(?:'m| am| are|'re) \d)"
)
_ASSERTS = re.compile(r"(?i)\b(?:is|are|was|were|should|must|can|will|has|have|do|does|cmv)\b|n['’]t\b")
_APPRAISAL = re.compile(
    r"\w{3} (?:is|are)(?:n't)? (?:\w+ )?(?:wrong|right|good|bad|better|fine|okay|real|true|false|fact)\b"
)
_NO_CLAIM = _BOILERPLATE, _NOTICE, _IDIOM, _AUTOBIOGRAPHY


def plain(text: str) -> str:
    """Lower-case a text, and remove its web addresses and mentions."""
    return _ADDRESS.sub(" ", text).casefold().replace("’", "'").strip()


def words(text: str) -> list[str]:
    """Return a text's words in lower case, without addresses, numbers and endings such as 's."""
    return [_CLITIC.sub("", word) for word in _WORD.findall(plain(text))]


def is_notice(text: str) -> bool:
    """Whether a sentence shows that its whole message is a bot's or a moderator's."""
    return bool(_NOTICE.search(text.casefold().replace("’", "'")))


def _is_title(text: str) -> bool:
    """Whether a text is a heading: no full stop, capitals on long words, and no verb that asserts."""
    long = [word for word in text.split() if len(word) > 3]
    if text.endswith((".", "!")) or not long or text.isupper():
        return False
    return " | " in text or (
        all(word[0].isupper() or not word[0].isalpha() for word in long) and not _ASSERTS.search(text)
    )


def is_claim(text: str) -> bool:
    """Whether a sentence asserts something, unlike a question, heading, courtesy, verdict or notice."""
    if _is_title(text):
        return False
    found, text = words(text), plain(text)
    if len(found) < (2 if text.endswith(".") and text.count(" ") == 1 else 3) or _NO_STATEMENT.search(text):
        return False
    subjects = {word for word in found if len(word) > 1} - _EMPTY
    if len(subjects) < (1 if _APPRAISAL.search(text) else 2):
        return False
    return not (_COURTESY.match(text) or any(pattern.search(text) for pattern in _NO_CLAIM))
