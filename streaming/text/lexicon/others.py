"""Languages other than English."""

from parakeet_live.streaming.text.lexicon.schema import Lexicon, Name, named, words

_GERMAN = Lexicon(
    marks={
        "komma": Name(",", 1),
        "punkt": Name(".", 2),
        "fragezeichen": Name("?"),
        "ausrufezeichen": Name("!"),
        "doppelpunkt": Name(":"),
        "semikolon": Name(";"),
        "neue zeile": Name("\n", 1),
        "neuer absatz": Name("\n\n"),
    },
    symbols={
        "klammer auf": Name(" ("),
        "klammer zu": Name(") "),
        "bindestrich": Name("-", 1),
        "schrägstrich": Name("/", 1),
        "unterstrich": Name("_", 2),
    },
    undo={"streich das": Name(""), **named("streiche das, lösch das, lösche das", Name("", 1))},
    orders={"geh schlafen": "sleep", "wach auf": "wake", "nicht mehr zuhören": "stop"},
    fillers=words("äh ähm öhm"),
    never_doubled=words("ich wir und"),
    corrections={"nein warte": "strong", "ich meine": "weak", "nein": "faint"},
    alternatives=(words("montag dienstag mittwoch donnerstag freitag samstag sonntag heute morgen"),),
    articles=words("der die das den dem ein eine einen einem kein keine keinen mein dein jede jeder jedes zum"),
    openers=words("und aber oder dass weil wenn ob ich wir du er sie es"),
    auxiliaries=words("ist sind war waren hat haben wird werden"),
    function_words=words("""
        der die das den dem ein eine einen einem und aber oder dass weil wenn ob ich wir du er es wie was wo wann in im
        an am auf mit für von zu bei nach ist sind war hat haben wird dann auch nicht noch bitte bis"""),
    capital_nouns=True,
)
_FRENCH = Lexicon(
    marks={
        "virgule": Name(",", 1),
        "point final": Name(".", 1),
        "point d'interrogation": Name("?"),
        "point d'exclamation": Name("!"),
        "point virgule": Name(";"),
        "nouvelle ligne": Name("\n", 1),
        "nouveau paragraphe": Name("\n\n"),
    },
    undo={"efface ça": Name("", 1)},
    orders={"va dormir": "sleep", "réveille-toi": "wake", "arrête d'écouter": "stop"},
    fillers=words("euh heu"),
    never_doubled=words("je et"),
    corrections={"non attends": "strong", "je veux dire": "weak", "pardon": "faint", "non": "faint"},
    alternatives=(words("lundi mardi mercredi jeudi vendredi samedi dimanche aujourd'hui demain"),),
    articles=words("le la un une du au ce cette mon ma son sa notre votre leur chaque"),
    openers=words("et mais ou si je nous vous il elle merci"),
    auxiliaries=words("est sont était a ont"),
    function_words=words("""
        le la les un une des du de au ce cette mon ma et mais ou si que qui je tu nous vous il elle ils on dans sur avec
        pour par à en est sont c'est merci"""),
)
_SPANISH = Lexicon(
    marks={
        "punto y seguido": Name("."),
        "punto y coma": Name(";"),
        "signo de interrogación": Name("?"),
        "signo de exclamación": Name("!"),
        "nueva línea": Name("\n", 1),
        "nuevo párrafo": Name("\n\n"),
    },
    undo={"borra eso": Name("", 1)},
    orders={"ve a dormir": "sleep", "despierta": "wake", "deja de escuchar": "stop"},
    fillers=words("ehm"),
    corrections={"no espera": "strong", "quiero decir": "weak", "perdón": "faint", "no": "faint"},
    alternatives=(words("lunes martes miércoles jueves viernes sábado domingo hoy mañana"),),
    articles=words("el la un una del al este esta ese esa mi tu su nuestra cada"),
    openers=words("y pero si yo gracias"),
    auxiliaries=words("es son era está están"),
    function_words=words("el la los las un una del al de en con por para y pero o si que yo mi su es son está no se"),
)
OTHERS = {
    "de": _GERMAN,
    "fr": _FRENCH,
    "es": _SPANISH,
    "it": Lexicon(fillers=words("ehm"), function_words=words("il lo la i gli le un una di da in con per e ma che non")),
    "nl": Lexicon(fillers=words("ehm euh"), function_words=words("de het een en maar of dat ik we je in op met voor")),
    "pl": Lexicon(fillers=words("yyy eee")),
    "pt": Lexicon(function_words=words("o a os as um uma de do da em no na com por para e mas que não eu")),
    "ru": Lexicon(fillers=words("ээ эээ эм")),
    "sv": Lexicon(fillers=words("öh öhm")),
}
