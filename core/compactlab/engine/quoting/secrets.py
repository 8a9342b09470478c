"""Finding passwords, keys, card numbers and identity numbers, so that no quote copies one."""

import re
from collections.abc import Collection, Iterator

from stdnum import luhn

from compactlab.engine.languages.phrases import finder_of
from compactlab.engine.languages.words import is_function_word

# A leak in any language is a leak, so these few words are not left to the files of single languages.
_LABELS = {
    "password": """password, passwd, passcode, passphrase, pw, pwd, pin, cvv, cvc, otp, verification code,
        security code, one-time code, 2fa code, recovery code, passwort, kennwort, mot de passe, contraseña, senha,
        wachtwoord, hasło, şifre, lösenord, kata sandi, mật khẩu, парол, パスワード, 暗証番号, 비밀번호, पासवर्ड,
        كلمة المرور, 密码, 密碼, 口令, 验证码, 安全码""",
    "key": """secret, token, credential, apikey, api key, api_key, api-key, access key, access_key, private key,
        private_key, license key, licence key, encryption key, encryption_key, 密钥, 秘钥, 令牌""",
    "identity": """ssn, dni, cpf, nino, social security, national id, national insurance, identity card, id card,
        identity number, passport, aadhaar, sécurité sociale, ausweis, паспорт, マイナンバー, 주민등록번호, 身份证,
        身分證, 护照""",
}
_find_labels = finder_of(
    {label: (kind, label) for kind, labels in _LABELS.items() for label in map(str.strip, labels.split(","))}
)
# A label this short also stands inside other words, as "pin" does in "shipping".
_SHORT_LABEL = 4
_CARD = r"card|visa|amex|karte|carte|tarjeta|карт|カード|卡"
_CARD_NEARBY = re.compile(rf"(?i)(?:{_CARD})[^\d\n]{{0,24}}$")
_ORDER_NEARBY = re.compile(r"(?i)(?:order|tracking|invoice|ticket|ref|_id|订单|单号|编号|流水)[^\d\n]{0,16}$")

_BY_SHAPE = re.compile(
    r"(?<![A-Za-z0-9_-])((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|whsec_|AIza|ya29\.)(?=[\w.-]*\d)"
    r"[A-Za-z0-9_.-]{12,}[A-Za-z0-9]|A[KS]IA[A-Z0-9]{16}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,})"
    r"|://[^\s:/@]{0,80}:([^\s/]{1,200})@|(?:[Bb]earer|Basic) ((?=[A-Za-z._~+/-]*\d)[A-Za-z0-9._~+/=-]{12,})"
)
_SHAPE_HINTS = "k- k_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat glpat xox hf_ whsec AIza ya29 IA eyJ @ earer Basic"
_find_shape_hints = finder_of(dict.fromkeys([*_SHAPE_HINTS.split(), "PRIVATE KEY"], True))
_PRIVATE_KEY = re.compile(r"PRIVATE KEY[A-Z ]*-----((?:[A-Za-z0-9+/=\s]|\\n)++)")
_LONG_NUMBER = re.compile(r"\d(?<![A-Za-z0-9_.-]\d)(?:[ -]?\d){8,18}[Xx]?(?![A-Za-z0-9])")
_CHINESE_IDENTITY = re.compile(r"[1-8]\d{5}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{4}[\dXx]")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_CARD_NUMBER = re.compile(r"4\d{15}|(?:5[1-5]|2[2-7]|35)\d{14}|3[47]\d{13}|6\d{15,18}")
_IN_GROUPS = re.compile(r"\d{4}(?:[ -]\d{4}){3}")

_SENTENCE_END = re.compile(r"[\n。！？；]|[.!?;] |\\n")
_WORD = re.compile(r"[A-Za-z0-9!@#$%^&*_+~/-][A-Za-z0-9!@#$%^&*_+~/.=?-]*(?<![.?])")
# What stands between a label and its value: the label's own ending, a few words, and a sign or "is".
_GIVEN = re.compile(
    r"""(?i)(?P<ending>[a-z_]{0,12}+)(?P<between>(?: [^\s,=:]+){0,5}?|[^\x00-\x7f，]{0,4}?)\\?["'*]{0,2}"""
    r"""(?P<link>\ ?[:：=]+\*{0,2}|\ (?:is|was|to|ist|lautet|est|es|é|è)"""
    r"""(?:\ now)?:?(?=\ )|[是为成は]：?|(?<![\x00-\x7f])|\ -?)"""
    r"""\ ?(?:\\?["'`“「](?P<quoted>[^"'`”」\\\n]{3,200})\\?["'`”」]"""
    r"""|(?P<bare>[!#-&*+\--9?-Z^_a-z~][!#-&*+\--9=?-Z^_a-z~]*+))"""
)
_NOT_A_PASSWORD = re.compile(
    r"(?i)str|string|int|none|null|true|false|wrong|correct|incorrect|invalid|valid|missing|required|weak|strong|still"
    r"|reset|fine|empty|blank|right|long|short|sent|set|safe|secure|\w+(?:ed|ing)|\*+|x+|\$\{?\w+|[a-z_]+(?:\.[a-z_]+)+"
)
_IDENTITY_NUMBER = re.compile(r"[^\d\n]{0,24}?(?<![A-Za-z])([A-Z]{0,3} ?\d(?:[ .-]?[A-Z\d]){5,22})")
_NEARBY = 80
_SHORT_ANSWER = 100
SPREADS = 6
"""A secret this long is masked wherever it is repeated. A shorter one, such as a PIN, could be any other number."""


def find_secrets(text: str, asked_for: str = "") -> tuple[str, ...]:
    """`asked_for` is the kind of secret that the text is an answer for. A bare "hunter2" is one only by that."""
    found = [*_by_shape(text)] if any(_find_shape_hints(text)) else []
    for number in _LONG_NUMBER.finditer(text):
        found += _by_number(number)
    for kind, label in _labels(text):
        found += _by_label(text, kind, label)
    if asked_for and len(text) <= _SHORT_ANSWER:
        found += _answer(text, asked_for)
    return tuple(dict.fromkeys(map(str.strip, found))) if found else ()


def secret_asked_for(text: str) -> str:
    """The kind of secret that the end of a message speaks of, if any."""
    labels = _labels(text[-200:])
    return labels[0][0] if labels else ""


def _labels(text: str) -> list[tuple[str, slice]]:
    lowered, found = text.lower(), []
    # A few letters change length with their case, which would shift every place after them.
    lowered = lowered if len(lowered) == len(text) else "".join(letter.lower()[0] for letter in text)
    for last, (kind, label) in _find_labels(lowered):
        start, stop = last + 1 - len(label), last + 1
        edges = lowered[max(start - 1, 0) : start] + lowered[stop : stop + 1]
        if len(label) > _SHORT_LABEL or not label.isascii() or not re.search("[a-z]", edges):
            found.append((kind, slice(start, stop)))
    return found


def masked(text: str, secrets: Collection[str], mask: str) -> str:
    for secret in sorted((secret for secret in secrets if secret in text), key=len, reverse=True):
        edge = "" if len(secret) >= 2 * SPREADS else "[A-Za-z0-9]"
        text = re.sub(f"(?<!{edge}){re.escape(secret)}(?!{edge})", mask, text) if edge else text.replace(secret, mask)
    return text


def _by_shape(text: str) -> Iterator[str]:
    yield from filter(None, (secret for groups in _BY_SHAPE.findall(text) for secret in groups))
    for body in _PRIVATE_KEY.findall(text):
        yield from (line for line in body.replace("\\n", " ").split() if not line.isdigit())


def _by_number(match: re.Match[str]) -> tuple[str, ...]:
    before = match.string[max(match.start() - 40, 0) : match.start()]
    # A card's expiry may follow it with only a space between.
    for number in dict.fromkeys((match[0], match[0].rpartition(" ")[0])):
        digits = number.replace(" ", "").replace("-", "")
        looks_like_card = _CARD_NUMBER.fullmatch(digits) and (luhn.is_valid(digits) or _IN_GROUPS.match(number))
        by_shape = looks_like_card or _CHINESE_IDENTITY.fullmatch(digits) or _SOCIAL_SECURITY.fullmatch(number)
        if (by_shape or (len(digits) >= 13 and _CARD_NEARBY.search(before))) and not _ORDER_NEARBY.search(before):
            return number, digits
    return ()


def _by_label(text: str, kind: str, label: slice) -> list[str]:
    after = _SENTENCE_END.split(text[label.stop : label.stop + 300], maxsplit=1)[0]
    if kind == "identity":
        number = _IDENTITY_NUMBER.match(after)
        return [number[1]] if number and not _ORDER_NEARBY.search(after, 0, number.start(1) + 1) else []
    given = _GIVEN.match(after)
    if given and _is_secret(given, kind == "password"):
        return [given["quoted"] or given["bare"].rstrip(".?")]
    if kind != "password":
        return []
    if given and (phrase := _passphrase(given)):
        return [phrase]
    before = _SENTENCE_END.split(text[max(label.start - _NEARBY, 0) : label.start])[-1]
    return [word for word in _WORD.findall(f"{after[:_NEARBY]} {before}") if _looks_made_up(word)][:1]


def _is_secret(given: re.Match[str], password: bool) -> bool:
    value = given["quoted"] or given["bare"].rstrip(".?")
    has_digit, linked = any(map(str.isdigit, value)), bool(given["link"].strip(" -"))
    if _NOT_A_PASSWORD.fullmatch(value) or is_function_word(value.lower()) or _ORDER_NEARBY.search(given["between"]):
        return False
    if not password:
        mixed = has_digit and any(map(str.isalpha, value)) and " " not in value
        return len(value) >= 8 and (
            mixed or (given["link"] == "=" and given["ending"].upper() == given["ending"] and "_" not in value)
        )
    if given["ending"].strip("_").lower() not in ("", "s", "code", "hash", "number") or re.search(r"@\w+\.|://", value):
        return False
    if has_digit and len(value) >= 3:
        return linked or not given["between"]
    ends = not given.string[given.end() :].strip(" .")[:1].isalnum() and given.string[
        given.end() : given.end() + 1
    ] not in ("(", "[")
    return (
        linked
        and len(value) >= 4
        and bool(given["quoted"] or (ends and "_" not in value and not given["between"].strip().isupper()))
    )


def _passphrase(given: re.Match[str]) -> str:
    """Several plain words that end the sentence, none of which only joins the others."""
    words = given.string[given.start("bare") :].strip(" .").split() if given["bare"] else []
    plain = 3 <= len(words) <= 8 and all(word.isalpha() and not is_function_word(word.lower()) for word in words)
    return " ".join(words) if plain and given["link"].strip() and not given["between"] else ""


def _looks_made_up(word: str) -> bool:
    """An order number has no small letters, and an address or a path has its own signs."""
    mixed = any(map(str.isdigit, word)) and any(map(str.islower, word))
    return mixed and len(word) >= SPREADS and not re.search(r"[/_=]|@\w+\.|\.[a-z]{2,4}$|^\d+-?[a-z]+$", word)


def _answer(text: str, asked_for: str) -> list[str]:
    words = [word for word in _WORD.findall(text) if not is_function_word(word.lower())]
    if _ORDER_NEARBY.search(re.split(r"\d", text)[0]):
        return []
    if asked_for == "identity":
        return _IDENTITY_NUMBER.findall(text)
    alone = len(words) == 1 and text.strip(" .") == words[0] and not _NOT_A_PASSWORD.fullmatch(words[0])
    return [word for word in words if alone or _looks_made_up(word) or (word.isdigit() and 3 <= len(word) <= 8)]
