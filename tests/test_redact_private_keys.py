import base64
import json
import random
import textwrap

import pytest

from rbank.text.redact import MASK, redact, redact_all

# Random bytes, and no real key. The markers are put together so that no scanner takes this file for a leak.
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(48 * 6 + 7)).decode(), 64)
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY = [BEGIN, *BODY, END]

LINE_FORMS = [
    "{line}",
    "{number:6}→{line}",
    "{number:6}\t{line}",
    "{number}:{line}",
    "deploy/keys/production/server.pem-{number}-{line}",
    "-{line}",
    "+{line}",
    "> {line}",
    "# {line}\r",
    '    "{line}\\n" +',
    "    '{line}',",
    "web-1  | 2027-01-02T10:00:0{number}Z {line}",
    "3f786850 (Ann Lee 2027-01-02 10:00:00 +0000 {number}) {line}",
]
CUTS = {
    "whole": KEY,
    "no end": KEY[:-1],
    "no begin": KEY[1:],
    "head": KEY[:2],
    "tail": KEY[-3:],
    "middle": KEY[2:5],
}


def shown(lines, form):
    return "\n".join(form.format(line=line, number=number) for number, line in enumerate(lines))


@pytest.mark.parametrize("escape", [str, json.dumps], ids=["plain", "json"])
@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("form", LINE_FORMS)
def test_no_line_of_a_key_is_left(form, cut, escape):
    masked = redact(escape(f"Before it.\n{shown(CUTS[cut], form)}\nAfter it."))
    assert [line for line in BODY if line[:8] in masked or line[-8:] in masked] == []
    assert "Before it." in masked
    assert "After it." in masked
    assert redact(masked) == masked


def test_a_key_with_headers_or_on_one_line():
    headers = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B2C3D4E5F60718293A4B5C6D7E8F9", ""]
    assert redact(shown([BEGIN, *headers, *BODY, END], "{number}:{line}")) == f"0:{MASK}"
    assert redact(f"KEY={' '.join(KEY)} make") == f"KEY={MASK} make"


def test_a_key_kept_as_a_list_of_lines():
    assert redact_all({"lines": [" x = 1", *KEY, " y = 2"]}) == {"lines": [" x = 1", MASK, " y = 2"]}


def test_a_certificate_beside_a_key_is_left():
    certificate = "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"])
    assert redact("\n".join([*KEY[:-1], certificate])) == f"{MASK}\n{certificate}"


def test_a_sentence_about_the_markers_is_left():
    text = f"The file must start with {BEGIN} and end with {END}, as in commit 3f786850e387550fdab836ed."
    assert redact(text) == text
