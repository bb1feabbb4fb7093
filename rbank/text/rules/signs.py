"""The signs by which an English sentence is graded. All are matched against `own_words`."""

import re
from functools import lru_cache

DO_NOT = r"(?:do not|don'?t)"
PROJECT = (
    r"(?:this|the|our|my) (?:whole |entire )?(?:repo|repository|project|code ?base|team|monorepo|machine)\b"
)

# --- How a sentence opens

SAID_BEFORE = (
    r"(?:as |like |what )?i(?:'ve| have)? (?:already |just )?(?:told you|said|keep telling you)"
    r"(?: before| already| twice)?(?: to| that| was)?\b|how many times\b[^,:?]{0,40}[,:?]"
    r"|(?:why|how often|how many times) (?:did|do|must) i (?:have to )?tell you(?: to)?\b"
)
# The user turns down what the agent did.
OBJECTION = (
    r"(?:no+|nope|nah|stop|wait|wrong(?: \w+)?|incorrect|correction|hold on|not like that|not that way"
    r"|(?:once )?again)\s*(?:[,.!:;—–]|-+ |$)|no(?= (?:use|we|don'?t|never|always)\b)"
    r"|(?:that|this)(?:'s| is| was) (?:(?:the )?wrong(?: \w+(?=[,.!]))?|incorrect"
    rf"|not (?:right|correct|it|how we do \w+(?: here)?|what i \w+(?: for| you to do)?))\b|{SAID_BEFORE}"
)
# The user asks for what follows to be kept in mind.
REMINDER = (
    rf"(?:remember|keep in mind|bear in mind|{DO_NOT} forget)(?: to\b| that\b|\s*[,:])"
    r"|(?:important|note|reminder|(?:house |new |general )?rule|convention"
    r"|for (?:future reference|the future))\s*[,:]"
)
# The user asks for it to be written where agents read their standing orders.
FOR_MEMORY = (
    r".{0,80}\b(?:claude|agents|gemini)\.md\b"
    r"(?:(?: \w+){0,3}? that\b|:| (?:say|says|suggests?|tells?) (?:you(?: to)?|to)\b"
    r"| to(?! reflect| include))"
)
# An order put as a question or a wish.
SOFTENER = (
    r"(?:can|could|would|will) (?:you|we)(?: please)?(?: try to)?(?: just)? |let'?s (?:try to )?"
    r"|i(?: want| need|'d like| would like) you to |try to "
)
# A part that says when or where, and comes before the main one.
SETTING = (
    r"(?:before|after|when|whenever|if|unless|once|while|for|in|on|under|inside|with|during|as a|by default"
    r"|(?:every|each|any|next) ?time|from now on|going forward|here|now|today|this time)\b"
)
CLAUSE_BREAK = r"(?:[,;:(–—]| -+ ) ?(?:(?:and|but|so|then) )?| (?:and|but|so) "
# What follows gives the reason, where "it" and "this" do no harm.
REASON = (
    r" (?:because|since|so that|so (?:i|we|it|they|you)|otherwise|as (?:it|they)|to (?:avoid|prevent|save))\b"
    r"|(?:[,;:(–—]| -+) ?(?:so|it|they|that|this|which|too|i|there|we(?= have| had| moved| switched))\b"
)
# What follows is another request.
NEXT_REQUEST = (
    r"(?:[,;–—]| -+| and| but) (?:and |so |but )?(?:now(?= \w)|next(?! time)|anyway|for now(?=,? \w)"
    r"|(?:can|could) you|let'?s"
    r"|(?:please )?(?!\w+ (?:is|was)\b)\w+ (?:it|that|this)(?: back| again| now| please)?\W*$)"
)

# --- The form of its main part

# Words that no order begins with. Any other first word is taken for a verb, unless its ending says not.
NOT_A_VERB = (
    r"(?:i|we|you|he|she|it|they|there|this|that|these|those|the|an?|my|our|your|its|their|some|any|all|each"
    r"|every\w*|no|not|none|nothing|one|both|another|other|most|more|such|what\w*|which|who|why|how|where"
    r"|when|if|is|are|was|were|am|been|has|have|had|do|does|did|can|could|will|would|should|must|may|might"
    r"|in|on|at|for|to|from|with|by|of|as|like|about|or|maybe|perhaps|still|even|only|instead|rather|then"
    r"|never|already|because|since|unless|before|after|got|saw|seen|heard|made|found|went|thought|mind|X+"
    r"|\d\S*|\w*[^\We]ed|\w{2,}[^\Wsu]s|\w{3,}ing"
    r"|(?!apply|reply)\w{2,}ly|\w+'\w+)\b"
)
FINITE = r"(?:is|are|was|were|has|have|should|must|can|will|would|does|did|needs|\w+n't)\b"
VERB = rf"(?!{NOT_A_VERB})[a-z][a-z-]+(?![\w'./:])(?! {FINITE})"
# These report what happens to the speaker: "we always get a time-out", "don't know why".
EXPERIENCE = (
    r"(?:get|see|know|think|understand|remember|recall|need|have|want|like|seem|end|hit|care|worry|bother"
    r"|mind|feel|mean|believe|hesitate)\b"
)
DOING = rf"(?!{EXPERIENCE})(?:do\b|{VERB})"
ALWAYS = (
    r"(?:(?:you|we) (?:should|must|need to|have to) |make sure (?:to|you) )?(?:always|never"
    rf"|{DO_NOT} ever),? (?:ever )?"
)
PROHIBITION = (
    rf"(?:{DO_NOT} |(?:you|we) (?:should(?: not|n'?t)|must(?: not|n'?t)|can'?t|cannot) ){DOING}"
    r"|(?:stop|quit) \w+ing\b|avoid\b"
    r"|no (?:more )?(?!problems|worries|thanks|changes|errors)[\w-]+(?: [\w-]+){0,2}(?<=s)"
    r"(?=,? (?:in|on|for|please|here|ever)\b|\W*$)"
)
# Verbs of habit: "we deploy from main" tells of a custom, where "we add a flag" tells of a plan.
HABIT = (
    r"(?:use|keep|work|follow|write|put|store|name|prefer|support|allow|pin|indent|format"
    r"|commit|push|merge|squash|rebase|branch|deploy|release|ship)\b"
)
# What the team does, said as a fact.
PRACTICE = (
    rf"we (?:(?:only|no longer|{DO_NOT}) )?{HABIT}[ -]\S|we {DO_NOT} do \S"
    rf"|we (?:always|never|usually|generally|only) {DOING} \S"
    rf"|{PROJECT} (?:only )?(?:uses|requires|follows|runs on|targets|is (?:on|\w+-only)"
    r"|does(?:n'?t| not) \w+)\b"
)
DUTY = (
    r"\b(?:should(?:n'?t)?|must(?:n'?t)?|ha(?:s|ve) to|needs? to|ought to)\b(?! have (?:been|\w+ed)\b)"
    r"(?! (?:be (?:fine|ok|enough|good|able)|work\W*$|do\W*$))"
)
# Where things are kept, or what may not be done to them.
PLACE = (
    r"\b(?:go(?:es)?|lives?|belongs?) (?:in|under|into|through|next to|to)\b"
    r"|\b(?:is|are) (?:off.limits|forbidden|banned|mandatory|not allowed|read.only|generated)\b"
    r"|\b(?:is|are) always (?:\w+(?:ed|en)|kept)\b"
)
PREFERENCE = (
    r"(?!i(?:'d| would)(?: \w+)? like)(?:i|we)(?:'d| would)?(?: \w+ly| much| always)? (?:prefer|value|hate"
    r"|dislike|rather|always want"
    rf"|(?:{DO_NOT}|never) (?:want|like)|like (?:my|to|(?:\w+ )?\w+s)|want (?:all|every|\w+s))\b"
    r"|(?:i think )?it(?:'?s| is) (?:better|best|important) (?:not )?to\b"
)
# The user takes back a rule: what was forbidden may be done, or what was asked for need not be.
LEAVE = (
    r"(?:you(?: can| may|(?:'re| are) (?:allowed|free) to)|feel free to"
    rf"|you (?:no longer|{DO_NOT}) (?:need|have) to) "
)
TAKEN_BACK = (
    r"\b(?:forget|drop|scrap|ignore|never mind) (?:that|the|my)(?: \w+)? rule\b"
    r"|\bno longer (?:need|have|appl)|\bany ?more\b"
)
# What the agent, or the project, can or need not do.
MEANS = (
    rf"you (?:{DO_NOT} have access|have (?:no )?access|can (?:\w+ly )?(?:use|\w+ .{{0,40}}with X+)"
    r"|are (?:not )?allowed)\b"
    rf"|(?:(?:we|you) {DO_NOT} (?:need|have to|care about)|no need (?:to|for))\b"
)
# Verbs that say how work is done, and not what work is to be done.
MANNER = (
    r"(?:only )?(?:use|prefer|keep|follow|stick (?:to|with)|favou?r|ask|treat|be|match|prefix|suffix|name"
    r"|write)\b"
)
# How a thing looks. A choice between two of these is about the thing at hand.
LOOK = (
    r"\b(?:red|orange|yellow|green|blue|purple|pink|brown|gr[ae]y|white|black|dark|light"
    r"|bold|italics?|left|right|cent(?:er|re)|top|bottom)\b"
)
# Verbs that say what the program does. A request for a feature is full of them.
BEHAVIOUR = (
    r"(?:^|(?:not|n't|should|must|always|never) )"
    r"(?:return|raise|throw|exit|print|show|display|render|emit|output|respond|redirect|retry|fall ?back"
    r"|default|crash|fail|hide|send|accept|reject|allow|round|sort|trim)\b"
)

# --- For lasting

FROM_NOW_ON = (
    r"\b(?:from (?:now|here) on|(?:going|moving) forward"
    r"|in (?:the )?future(?=[,.:!]|$| (?:please|always|never|do|use|you))|next time|as a (?:general )?rule"
    r"|ever again|henceforth)\b"
)
# Steps of the work that come round in every session.
ROUTINE = (
    r"(?:commit|push|merg|rebas|releas|deploy|open|finish|start|mak|chang|edit|touch|add|creat|writ|run)"
)
OCCASIONS = (
    r"\b(?:(?:whenever|(?:every|each|any) ?time) you"
    r"|(?:before|after|on|for|with|in) (?:every|each|any) (?:\w+ )?(?:commit|push|change|edit|pr|release"
    r"|task)"
    rf"|(?:before|after|when) (?:{ROUTINE}\w*ing|you {ROUTINE}\w*)"
    r"|when(?:ever)? you \w+ an?|whenever we|when we (?:are \w+ing|\w+ an?))\b"
)
WITHOUT_LEAVE = (
    r"\bwithout (?:asking|checking with|(?:my |explicit )*(?:permission|approval|ok|consent)"
    r"|(?:me|being) \w+)"
    r"|\bunless (?:i (?:\w+ly )?(?:ask|say|tell)|told|asked|explicitly)"
)
# What an agent does on such occasions.
CHORE = (
    r"(?:make sure (?:to|you) )?(?:run|update|check|format|lint|test|pull|rebase|ask|use|bump|add an?"
    r"|write)\b"
)
IN_PROJECT = rf"\b(?:in|for|on|across|throughout) {PROJECT}|^{PROJECT}|\baround here\b"
EVERYWHERE = r"\b(?:everywhere|anywhere|ever|always|never|in general|wherever|whe(?:re|n) possible)\b"
ALL_OF_THEM = (
    r"\b(?:by default|consistently|any (?!\w+ (?:of|in) )"
    r"|(?:all|every|each) (?!the\b|of\b|th[eo]se\b|\d)\w|per (?:commit|pr|issue|file|change))"
)
CONTRAST = r"\binstead\b|\brather than\b|[,;(—–-] ?(?:and )?(?:not|never)\b|^use \S+ not\b|^prefer .+ over\b"
# A plural with no "the" before it speaks of a kind: "amend commits", "in commit messages".
KIND = (
    r"(?:^|\b(?:in|for|to|on|as|of|with|under) |^(?:\S+ ){1,3}?(?<!\bthe )(?<!\bmy )(?<!\bour )(?<!\byour ))"
    r"(?!(?:the|my|our|your|an?|some|few|two|both|other|more)\b)(?:[a-z-]+ )?"
    r"(?!(?:does|was|has|its|this|always|yes|needs|seems|looks|means|works|says|lets|changes|things)\b)"
    r"[a-z-]{2,}[^\Wsui]s\b(?!')"
)

# What the work is made of in any project. A duty about other things mostly describes a feature.
TRADE = (
    r"\b(?:commits?|branch(?:es)?|prs?|pull requests?|tests?|change(?:log|set)s?|releases?|docs|plans"
    r"|comments|migrations?|dependenc(?:y|ies)|imports|functions|types|names|scripts|errors|logs|secrets)\b"
)

# --- Against lasting

# These limit all that is said with them, even in a reason or in the next sentence.
ONLY_NOW = (
    r"\b(?:for (?:now|today|the (?:moment|demo|time being))|this (?:time|once)|just once|temporar\w+"
    r"|(?:just|only) (?:for|in) this (?!repo|project)\w+)\b"
)
MOMENT = (
    rf"{ONLY_NOW}|\b(?:yet|now(?! on\b)|today|tonight|tomorrow|this week|at the moment|in the meantime"
    r"|for a (?:sec|min)\w*|currently|still|later|so far|while (?:i|we|it)"
    rf"|(?:for|in|on|during) (?!{PROJECT})(?:this|that|these|the current) \w+)\b"
)
# Words that mean something only in the conversation.
POINTER = (
    r"\b(?:this|these|those|above|below|i meant|the (?:other|first|second|last|previous|latter|former|rest)"
    r"|(?:option|step|phase|approach|item|point|plan) (?:\d+|[a-d])|ones?\W*$)\b|#\d|\[image|https?://"
    r"|\bthat(?: one\b|\W*$|,)|^(?:\S+ ){0,3}?(?:it|(?<!s )that|them|they|there(?! should| must))\b"
)
NAMED_FILE = r"(?<!\w)@\w|[\w-]/[\w.-]+/|\b[\w-]+\.[a-z]{1,4}\b|\bline \d"
# What comes after these is reported or supposed, and not ordered.
SUPPOSING = r"\b(?:says?|said|why|whether|if|like|e\.g|example)\b"
HEDGE = (
    r"\b(?:maybe|perhaps|probably|might|possibly|i (?:think|guess|wonder|suppose|feel)|not sure|ideally)\b"
)


# There are too many signs to leave to the small cache that `re` has for the whole program.
_compiled = lru_cache(512)(re.compile)


def has(sign: str, words: str) -> bool:
    return _compiled(sign).search(words) is not None


def opens_with(sign: str, words: str) -> bool:
    return _compiled(sign).match(words) is not None


def after(sign: str, words: str) -> str:
    """The words that follow this opening, or all of them if they open otherwise."""
    opening = _compiled(rf"(?:{sign})[\s,.!:;—–-]*").match(words)
    return words[opening.end() :] if opening else words
