"""What English abbreviations, units and symbols stand for."""

from typing import NamedTuple


def _table(entries: str) -> dict[str, list[str]]:
    """Parse `key=first choice|second choice` entries, which commas part."""
    pairs = (entry.strip().rpartition("=") for entry in entries.split(","))
    return {key: choices.split("|") for key, _, choices in pairs}


class Currency(NamedTuple):
    one: str
    many: str
    hundredth: str
    hundredths: str


CURRENCIES = {
    "$": Currency("dollar", "dollars", "cent", "cents"),
    "£": Currency("pound", "pounds", "penny", "pence"),
    "€": Currency("euro", "euros", "cent", "cents"),
    "¥": Currency("yen", "yen", "sen", "sen"),
    "₹": Currency("rupee", "rupees", "paisa", "paise"),
}

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

SCALES = _table("k=thousand|k.|grand, m=million|m., mn=million, b=billion|b., bn=billion, tn=trillion")

# Expansions that are likelier than the letters read as a word.
ABBREVIATIONS = _table("""
    mr=mister, mrs=missus, dr=doctor|drive, st=saint|street, mt=mount, ft=fort|feet|featuring, jr=junior, sr=senior,
    prof=professor, capt=captain, lt=lieutenant, sgt=sergeant, pres=president, ave=avenue, blvd=boulevard, rd=road,
    ln=lane, hwy=highway, pkwy=parkway, sq=square, ct=court, pl=place, ste=suite, dept=department, govt=government,
    ltd=limited, bros=brothers, vs=versus, etc=et cetera, approx=approximately, vol=volume, ch=chapter, pp=pages,
    feb=february, apr=april, aug=august, sept=september, oct=october, nov=november, dec=december, tues=tuesday,
    thurs=thursday, fri=friday, e.g=for example, i.e=that is, cf=compare, mph=miles per hour|miles an hour,
    km=kilometers, kg=kilograms, lbs=pounds, oz=ounces, tbsp=tablespoons|tablespoon, tsp=teaspoons|teaspoon,
    https=h. t. t. p. s., www=w. w. w.
""")

# Words in their own right, which a full stop may turn into abbreviations.
WITH_FULL_STOP = _table("""
    gen=general, col=colonel, gov=governor, sen=senator, rep=representative, rev=reverend, hon=honorable, fr=father,
    apt=apartment, co=company, corp=corporation, inc=incorporated, fig=figure, sec=section, est=established,
    jan=january, mar=march, jun=june, jul=july, sep=september, mon=monday, tue=tuesday, wed=wednesday, thu=thursday,
    n=north, s=south, e=east, w=west, v=versus, p=page
""")

BEFORE_NUMBER = _table("no=number, nos=numbers, sat=saturday, sun=sunday, c=circa, ca=circa")

# After a number. A trailing * marks where the plural takes an "s".
UNITS = _table("""
    mm=millimeter*, cm=centimeter*, m=meter*|million|mile*|minute*, km=kilometer*|k., ft=feet|foot, yd=yard*, mi=mile*,
    mg=milligram*, g=gram*, kg=kilogram*|kilo*, lb=pound*, lbs=pound*, oz=ounce*, ml=milliliter*, l=liter*,
    gal=gallon*, ms=millisecond*, s=second*, sec=second*, min=minute*, mins=minute*, h=hour*, hr=hour*, hrs=hour*,
    yr=year*, yrs=year*, hz=hertz, khz=kilohertz, mhz=megahertz, ghz=gigahertz, kb=kilobyte*, mb=megabyte*|meg*,
    gb=gigabyte*|gig*, tb=terabyte*, mbps=megabit* per second, v=volt*, w=watt*, kw=kilowatt*, mw=megawatt*,
    kwh=kilowatt hour*, db=decibel*, km/h=kilometer* per hour|kilometer* an hour, kph=kilometer* per hour,
    m/s=meter* per second, rpm=revolution* per minute, k=thousand|kelvin, bn=billion, p=pence, x=times|by,
    usd=dollar*|u. s. dollar*, eur=euro*, gbp=pound*, °=degree*, °c=degree* celsius|degree*|degree* c.|celsius,
    °f=degree* fahrenheit|degree*|degree* f.|fahrenheit, ¢=cent*, am=a. m., pm=p. m.
""")

SYMBOLS = _table("""
    &=and, %=percent, +=plus|and, ==equals|is|equal to, @=at, ×=times|by, ÷=divided by|over, ±=plus or minus,
    °=degrees|degree, §=section, ¢=cents, /=|slash|or|per
""") | {symbol: [currency.many, currency.one] for symbol, currency in CURRENCIES.items()}

ADDRESS_SYMBOLS = _table("""
    .=dot, @=at, /=slash|forward slash, :=colon, -=dash|hyphen|, _=underscore, ?=question mark, ==equals, &=and,
    +=plus, #=hash, ~=tilde, %=percent
""")

# After these, a lone I, V or X may be a numeral.
NUMERAL_CUES = frozenset({
    "act", "article", "book", "chapter", "class", "part", "phase", "scene", "section", "stage", "title", "type",
    "volume", "war", "charles", "edward", "elizabeth", "george", "henry", "james", "louis", "napoleon", "richard",
})  # fmt: skip
