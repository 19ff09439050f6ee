"""What languages other than English say for the signs beside a number. `#` stands for the number."""


def by_language(entries: str) -> dict[str, str]:
    """Parse `code code=words` entries, which commas part."""
    pairs = (entry.strip().split("=") for entry in entries.split(","))
    return {code: words for codes, words in pairs for code in codes.split()}


ANY_LANGUAGE = "*"

SIGNS = {
    "%": by_language("""
        *=# procent, af=# persent, am=# በመቶ, ar=# بالمئة, az=# faiz, ba tt=# процент, be=# працэнтаў, bg=# процента,
        as bn=# শতাংশ, bs hr=# posto, ca oc=# per cent, cy=# y cant, de lb=# Prozent, el=# τοις εκατό, es=# por ciento,
        et=# protsenti, eu=ehuneko #, fa=# درصد, fi=# prosenttia, fo nn no=# prosent, fr ht=# pour cent,
        gl pt=# por cento, gu=# ટકા, he=# אחוז, hi ne=# प्रतिशत, hu=# százalék, hy=# տոկոս, id jw su=# persen,
        is=# prósent, it=# per cento, ja=#パーセント, ka=# პროცენტი, kk=# пайыз, km=#ភាគរយ, kn=ಶೇಕಡಾ #, ko=# 퍼센트,
        lo=#ເປີເຊັນ, lt=# procentai, lv=# procenti, mk=# проценти, ml=# ശതമാനം, mn=# хувь, mr=# टक्के, ms=# peratus,
        mt=# fil-mija, my=#ရာခိုင်နှုန်း, pa=# ਪ੍ਰਤੀਸ਼ਤ, ro=# la sută, ru=# процентов, si=සියයට #, sk=# percent,
        sl=# odstotkov, sq=# për qind, sr=# посто, sw=asilimia #, ta=# சதவீதம், te=# శాతం, th=#เปอร์เซ็นต์,
        tl=# porsiyento, tr=yüzde #, uk=# відсотків, ur=# فیصد, uz=# foiz, vi=# phần trăm, zh=百分之#
    """),
    "$": by_language("""
        *=# dollar, ar=# دولار, bs hr=# dolara, cs=# dolarů, el=# δολάρια, es=# dólares, fa=# دلار, fi=# dollaria,
        hi=# डॉलर, it=# dollari, ja=#ドル, ko=# 달러, pl=# dolarów, pt=# dólares, ru=# долларов, th=#ดอลลาร์,
        uk=# доларів, vi=# đô la, zh=#美元
    """),
    "€": by_language("""
        *=# euro, ar=# يورو, bg ru sr=# евро, ca es gl pt=# euros, el=# ευρώ, fi=# euroa, ja=#ユーロ, ko=# 유로,
        uk=# євро, zh=#欧元
    """),
    "£": by_language("""
        *=# pund, de=# Pfund, es pt=# libras, fr=# livres, it=# sterline, ja=#ポンド, nl=# pond, pl=# funtów,
        ru=# фунтов, zh=#英镑
    """),
    "¥": by_language("*=# yen, ja=#円, zh=#元"),
    "₹": by_language("*=# rupi, bn=# টাকা, hi mr=# रुपये, ta=# ரூபாய், te=# రూపాయలు"),
    "₽": by_language("*=# rubel, ru=# рублей"),
    "₴": by_language("*=# hryvnia, uk=# гривень"),
    "₺": by_language("*=# lira"),
    "₩": by_language("*=# won, ko=# 원"),
    "₪": by_language("*=# shekel, he=# שקלים"),
    "₫": by_language("*=# đồng"),
    "฿": by_language("*=# baht, th=#บาท"),
    "°": by_language("*=# grad, es=# grados, fr=# degrés, it=# gradi, ja zh=#度, ko=# 도, pt=# graus, ru=# градусов"),
}

# The word for a decimal point, where `unicode_rbnf` does not give it plainly.
DECIMAL_POINTS = by_language("ja=点, kk=бүтін, lt=kablelis, lv=komats, mt=punt, pl=przecinek, ru=целых")
