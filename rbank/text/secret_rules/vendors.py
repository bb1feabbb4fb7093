"""Tokens that are known by their shape, wherever they stand."""

import re
from functools import cache

from rbank.text.secret_rules.randomness import is_random
from rbank.text.secret_rules.runs import ALPHANUMERIC, LongRuns
from rbank.text.secret_rules.values import Span

# A token is one of these and then a random body. A vendor's public ids do not belong here.
PREFIXES = {
    "1Password": "ops_eyJ",
    "Adobe": "p8e-",
    "age": "AGE-SECRET-KEY-",
    "Alibaba": "LTAI",
    "Anthropic, OpenAI and their imitators": "sk-",
    "Artifactory": "AKCp cmVmdGtu",
    "Atlassian": "ATATT ATCTT ATBB",
    "AWS Bedrock": "ABSK bedrock-api-key-",
    "Brevo": "xkeysib- xsmtpsib-",
    "Buildkite": "bkua_",
    "Cerebras": "csk-",
    "CircleCI": "CCIPAT_ CCIPRJ_",
    "Clojars": "CLOJARS_",
    "Databricks": "dapi",
    "DigitalOcean": "dop_v1_ doo_v1_ dor_v1_",
    "Docker": "dckr_pat_ dckr_oat_ SWMTKN-",
    "Doppler": "dp.pt. dp.st. dp.sa. dp.ct.",
    "Dropbox": "sl.",
    "Duffel": "duffel_live_ duffel_test_",
    "Dynatrace": "dt0c01.",
    "EasyPost": "EZAK EZTK",
    "Figma": "figd_",
    "Fly.io": "fo1_ fm1a_ fm1r_ fm2_",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941",
    "Google": "AIza ya29. GOCSPX- 1//0",
    "Grafana": "glsa_ glc_ eyJrIjoi",
    "Groq": "gsk_",
    "Heroku": "HRKU-",
    "HubSpot": "pat-na1- pat-eu1-",
    "Hugging Face": "hf_ api_org_",
    "LangSmith": "lsv2_pt_ lsv2_sk_",
    "Linear": "lin_api_ lin_oauth_",
    "Mapbox": "sk.eyJ",
    "Netlify": "nfp_",
    "New Relic": "NRAK- NRII-",
    "Notion": "ntn_ secret_",
    "npm": "npm_",
    "NVIDIA": "nvapi-",
    "OpenShift": "sha256~",
    "Perplexity": "pplx-",
    "Pinecone": "pcsk_",
    "PlanetScale": "pscale_tkn_ pscale_pw_ pscale_oauth_",
    "PostHog": "phx_",
    "Postman": "PMAK-",
    "Prefect": "pnu_",
    "Pulumi": "pul-",
    "PyPI": "pypi-Ag",
    "ReadMe": "rdme_",
    "Render": "rnd_",
    "Replicate": "r8_",
    "RubyGems": "rubygems_",
    "SendGrid": "SG.",
    "Sentry": "sntrys_ sntryu_",
    "Shippo": "shippo_live_ shippo_test_",
    "Shopify": "shpat_ shpca_ shppa_ shpss_",
    "Slack": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp-",
    "Sonar": "squ_ sqp_ sqa_",
    "Sourcegraph": "sgp_",
    "Square": "sq0atp- sq0csp-",
    "Stripe and its imitators": "sk_ rk_live_ rk_test_ rk_prod_ whsec_",
    "Supabase": "sbp_ sb_secret_",
    "Tailscale": "tskey-",
    "Tavily": "tvly-",
    "Typeform": "tfp_",
    "Vault": "hvs. hvb. hvr.",
    "xAI": "xai-",
}
# Tokens that a prefix does not tell from other words.
SHAPES = {
    "Airtable": r"pat[A-Za-z0-9]{14}\.[a-f0-9]{64}",
    "AWS": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "Azure": r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
    "Discord": r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,38}",
    "Facebook": r"EAA[A-Za-z0-9]{80,400}(?![\w+/=])",
    "JSON Web Token": r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+(?:\.[\w-]++)*+",
    "Mailchimp": r"[a-f0-9]{32}-us\d{1,2}\b",
    "Mailgun": r"key-[a-f0-9]{32}\b",
    "Resend": r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24}\b",
    "Terraform": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    "Twilio": r"SK[a-f0-9]{32}\b",
}
# A token starts a word, which an escape such as \n or %3D does not hide.
WORD_START = r"(?:(?<![A-Za-z0-9-])|(?<=\\[nt])|(?<=%[0-9A-F]{2})|(?<=\W-))"
LONG_WORDS = LongRuns(ALPHANUMERIC + "_.~+/-", 20)
# Every token has a stretch of letters and digits that few names or paths have, and no UUID.
UNBROKEN = re.compile(r"[A-Za-z0-9]{13}|[0-9a-z][A-Z][A-Z0-9]")


def find(text: str) -> list[Span]:
    spans = []
    # Few words are long enough, so most of a text is spared the search for each prefix.
    for start, end in LONG_WORDS.find(text):
        if not UNBROKEN.search(text, start, end):
            continue
        # Base64 is padded with one = or two.
        padding = text.startswith("=", end) + text.startswith("==", end)
        for token in _token_pattern().finditer(text, start, end + padding):
            if token["body"] is None or _is_generated(token["body"]):
                spans.append((token.start(), token.start() + len(token[0].rstrip("."))))
    return spans


@cache
def _token_pattern() -> re.Pattern[str]:
    prefixes = "|".join(re.escape(prefix) for each in PREFIXES.values() for prefix in each.split())
    # A slash is part of a body only in base64. Elsewhere it starts the rest of a path.
    body = r"[A-Za-z0-9+/]{16,}+[\w.+/-]*+=*|[\w.-]{16,}+=*"
    return re.compile(rf"{WORD_START}(?:{'|'.join(SHAPES.values())}|(?:{prefixes})(?P<body>{body}))")


def _is_generated(body: str) -> bool:
    """As opposed to `hf_hub_download_timeout` or `ghp_xxxxxxxxxxxxxxxx`."""
    if re.search("xxxxxx|XXXXXX", body):
        return False
    return is_random(body) or bool(re.search(r"(?=[A-Za-z]{0,40}\d)[A-Za-z0-9]{20}", body[:200]))
