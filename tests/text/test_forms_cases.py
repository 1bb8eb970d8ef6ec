"""What people dictate, and how it is written. `[said|written]` marks a change; the rest must stay as it is."""

import re

import pytest

from tests.text.test_forms import rewrite

ENGLISH = """
# Cardinals
We sold [twelve|12] tickets and [forty-two|42] programmes.
There were [one hundred and five|105] guests.
About a hundred and fifty people came.
He weighs a hundred and thirty pounds.
About [one hundred and fifty|150] people came.
It has [one thousand two hundred|1,200] pages.
We need [twenty five hundred|2,500] more.
The town has [sixty thousand and twelve|60,012] voters.
They made [two million five hundred thousand|2,500,000] of them.
It serves [three million|3 million] users.
It serves [two hundred and fifty million|250 million] users.
It serves [two and a half million|2.5 million] users.
[Twenty three|23] people replied.
We have [two thousand and fifty|2,050] users.
We have [two thousand|2,000] of them.
It is between [one hundred|100] and [two hundred|200].
From [two thousand|2,000] to [three thousand|3,000] people.
We got [7 thousand|7,000] replies.
We got [7 thousand five hundred|7,500] replies.
We got [two thousand 500|2,500] replies.
It takes [five|5] to [ten|10] minutes.
I give it [seven|7] out of [ten|10].
On a scale of [one|1] to [ten|10].
She is [twelve and a half|12.5].
He is [five|5] foot [ten|10].
He is [six|6] foot [two|2].
Turn to page [five|5] of chapter [two|2].
Go to room [four|4], then step [one|1].
We met in room [two fourteen|214].
It is flight [seven forty seven|747].
Listen on port [eight thousand|8000].
Listen on port [eighty eighty|8080].
It returns error [four oh four|404].
Book a [thirty minute|30-minute] call.
Book a [thirty-minute|30-minute] call.
She has a [twelve year old|12-year-old] son.
A [twenty-five-year-old|25-year-old] man came in.
Book two [thirty|30] minute calls.
We are open [twenty four seven|24/7].
# Breaths, and lists
We sold [five thousand, six hundred and forty|5,640] copies.
We sold [five thousand. Six hundred and forty eight|5,648] copies.
We sold [two hundred, and fifty|250] copies.
We sold [two hundred and, five|205] copies.
We sold [twenty five, thousand|25,000] copies.
It was [two hundred, fifty dollars|$250].
It cost [five thousand|5,000]. [Two hundred|200] people came.
I counted [two hundred|200], and three people left.
The sizes are [twenty|20], [thirty|30], [forty|40].
The scores were [one hundred|100], [twenty|20], five.
The scores were three, five, two, four, one, three, two.
I am [twenty|20]. One day I will be older.
It takes [ten|10] [fifteen|15] minutes.
It takes [twenty|20] [thirty|30] minutes.
Maybe [fifteen|15] [twenty|20] people.
Count [eighteen|18] [nineteen|19] [twenty|20].
Testing one two three.
Five four three two one go.
three three three three three three three three three three
Give it two three days.
That was [two thousand|2,000]. [Five dollars|$5] is nothing.
In [two thousand|2000], [five hundred|500] people came.
It costs [two hundred|200], [three hundred dollars|$300].
In [twenty twenty|2020], [twenty|20] people came.
Come in [twenty|20], [thirty|30] at most.
Call me at [four thirty|4:30], [five thirty|5:30] at the latest.
The order was [twenty five|25], [thirty five|35], [forty five|45], [fifty five|55].
The number of options is two, three, four.
It is [five hundred|500], [two thousand|2,000], [three million|3 million].
Order two [twelve|12] packs.
Read pages [twelve|12] [thirteen|13], then steps one two.
Do step one two three.
# Small numbers and idioms
It was half a million dollars.
It was a quarter of a million dollars.
It costs twenty nine ninety nine.
It is nineteen ninety nine a month.
We won three to one.
I type two pages a day, and track three of them.
My point two years ago was different.
One of them is broken.
No one knows, and one day we will.
Wait a second.
First of all, thank you.
I need one or two.
I said it a hundred times.
Thanks a million.
It is one in a million.
The odds are fifty-fifty.
The odds are fifty fifty.
Go through them one by one.
We have a one on one.
It is our number one priority.
She works nine to five.
At one point two of them left.
At one point I gave up.
The point is that three will do.
That is the point one must make.
Hundreds of people and thousands of miles.
It took two and a half hours.
Two thirds of them and three quarters of us agreed.
It is a tenth of the price.
It is one tenth of the price.
He came at the eleventh hour.
On this page two things stand out.
Which one am I?
Oh, one more thing.
Oh oh oh, I see.
A few hundred came.
Several thousand dollars went missing.
Once it is due, an elf will seize [ten|10].
We saw Los Angeles once, and um the elf once.
I gave Otto a cent and a venti.
# Ordinals and fractions
It is on the [twenty first|21st] floor.
It is her [fortieth|40th] birthday.
In the [nineteenth|19th] century.
It is their [one hundred and third|103rd] win.
She came [twenty-second|22nd].
She came third, and he came second.
There is a [thirty second|30-second] delay.
We use [twenty|20] third party tools.
Use a [five eighths|5/8] inch bit.
I came [twenty first|21st] in the race.
# Decimals and negatives
[Point five milligrams|0.5 mg] will do.
Give [point two five milligrams|0.25 mg].
It was [minus forty degrees fahrenheit|-40°F].
Pi is [three point one four one five nine|3.14159].
It is [zero point zero five|0.05].
It is [nought point five|0.5].
It fell by [point five percent|0.5%].
It is [two point oh|2.0] now.
It is [three point, five|3.5] now.
It weighs [one point two five kilograms|1.25 kg].
It was [minus five|-5] degrees.
The answer is [negative three point two|-3.2].
What is [ten|10] minus five?
It tested negative three times.
It is a three point turn.
# Money, percentages and units
It costs [five dollars|$5].
It costs [one dollar|$1].
It costs a dollar.
It costs [nineteen dollars and ninety nine cents|$19.99].
It costs [four dollars five cents|$4.05].
It costs [twelve dollars fifty|$12.50].
It costs [twelve pounds fifty|£12.50].
It costs [three pounds and five pence|£3.05].
It weighs [twelve|12] pounds.
It costs [fifty|50] cents.
It costs [a hundred dollars|$100].
The rent is [twelve hundred dollars|$1,200] a month.
We raised [one point five million dollars|$1.5 million].
We raised [a million dollars|$1 million].
We raised [3.2 million dollars|$3.2 million].
I paid [20 dollars|$20] and [thirty euros|€30].
I have two [twenty dollar|$20] bills.
I paid [ten dollars|$10] and [twenty|20] people saw it.
It costs [five|$5] to [ten dollars|$10].
It costs three fifty.
The budget is [fifty K|50K].
It rose [five percent|5%], then [15 percent|15%], then [two per cent|2%].
I am [a hundred percent|100%] sure.
It rose [two and a half percent|2.5%].
It rose [two|2] to [three percent|3%].
Take [two point five milligrams|2.5 mg] every eight hours.
It has [sixteen gigabytes|16 GB] of memory.
It was [twenty two degrees Celsius|22°C].
Drive at [sixty miles per hour|60 mph] for five miles.
Add [five|5] grams of salt.
His pressure was [one twenty|120] over [eighty|80].
It was [one forty five|145] over [one ten|110].
# What the model wrote properly
It costs $3.2 million, or 15.1% of 1,200.
Come at 10:30 AM on November 14th, 2021.
Come at 2 pm or 3 p.m. with Dr. Cohn.
Take 650 milligrams, and call 555 1234.
Use GPT-4 with 007 and 1st and 3.5 billion.
Write to sam@example.com about example.org/a.
# Years and dates
She was born in [nineteen eighty-seven|1987].
It was built in [nineteen oh six|1906].
It was built in [eighteen twelve|1812].
It was in [ten sixty six|1066].
It began in [nineteen hundred|1900].
It began in [two thousand|2000].
It ended in [two thousand and nine|2009].
It ended in [nineteen, eighty seven|1987].
From [twenty nineteen|2019] to [twenty twenty one|2021].
The [twenty twenty five|2025] results are in.
Our [twenty twenty four|2024] plans changed.
I read [nineteen eighty four|1984] twice.
It was big in the [nineteen eighties|1980s] and the [nineties|90s].
In the early [two thousands|2000s].
She is in her twenties.
Come on [march third|March 3rd].
Come on [may first|May 1st].
It is due [may fifth|May 5th] at noon.
It was [july fourth|July 4th], [seventeen seventy six|1776].
It was [june twenty first twenty twenty one|June 21st, 2021].
It was [june twelve two thousand five|June 12, 2005].
It was [november|November] [twenty twenty one|2021].
Come on [april five|April 5].
Come on the [third of may|3rd of May].
Come on the [twenty second of july|22nd of July].
It runs from [june third|June 3rd] to [fifth|5th].
Come on [monday|Monday] the [third|3rd].
It is due on the [fifth|5th].
We left in [may|May] and came back in [august|August].
It is at the end of [march|March].
In [june|June] two people left.
We may march on the capital.
We may first check, and you may second it.
They march [twenty|20] miles.
The last may be best in that august body.
I work on [tuesdays|Tuesdays].
Come on the [first|1st], [second|2nd] and [third of may|3rd of May].
It is due [five june|5 June].
# Times
Come at [ten thirty|10:30].
Come at [ten thirty|10:30] M.
Come at [nine oh five A M|9:05 AM].
Come at [two p m|2 PM].
Come at [six forty-five pm|6:45 PM].
Come at [seven p.m|7 p.m].
Come at [ten, thirty AM|10:30 AM].
Come at [10 30 AM|10:30 AM].
Come at [10.30 AM|10:30 AM].
Come at [fourteen thirty|14:30].
Come at [three|3].
Come at [eight|8] in the morning.
Come at [four|4] on Friday.
Come around [six|6] or [seven PM|7 PM].
Come at [seven|7] o'clock, or at [ten|10] o'clock.
Come at half past ten, or a quarter to eleven.
Does [two thirty|2:30] work?
Move it to [eleven fifteen|11:15].
It is from [nine|9] to [five thirty PM|5:30 PM].
It is from [nine thirty|9:30] to [eleven|11].
Look at two of them.
# Phone numbers and codes
Call [five five five eight six seven five three oh nine|555-867-5309].
Call [five five five, eight six seven, five three oh nine|555-867-5309].
Call [five five five. Eight six seven. Five three oh nine|555-867-5309]. Two people will answer.
Call [five five five twelve thirty four|555-1234].
Call [one eight hundred five five five one two one two|1-800-555-1212].
Call [nine one one|911] now.
Call [555 eight six seven five three oh nine|555-867-5309].
Call [two one two five five five oh one hundred|212-555-0100].
My number is [oh seven seven double oh, nine double oh, one two four|07700 900 124].
Dial [plus four four, two oh, seven nine four six, oh nine five eight|+44 20 7946 0958].
Dial [plus one four one five five five five two six seven one|+1-415-555-2671].
The code is [four eight two one|4821].
The code is [four, eight, two, one|4821].
The PIN is [one two three four|1234].
The PIN is [zero zero zero zero|0000].
The zip code is [oh two one three nine|02139].
The order number is [two one eight three four two five two nine one|2183425291].
He is [double oh seven|007].
Try extension [two oh four|204].
I live at [two twenty one|221] Baker Street, apartment [four B|4B].
The server is [one ninety two dot one sixty eight dot one dot ten|192.168.1.10].
The server is [one nine two dot one six eight dot zero dot one|192.168.0.1].
The server is [ten dot zero dot zero dot two fifty five|10.0.0.255].
My card number is [four one one one, two two two two, one one one one, nine oh oh one|4111 2222 1111 9001].
My number is [one two three, four five, six seven eight nine|123-45-6789].
# Versions and letters
It is seat [twenty three A|23A] at gate [B twelve|B12].
The film is in [ten eighty p|1080p].
She has type [two|2] diabetes.
We use [GPT four|GPT-4] and [G P T three point five|GPT-3.5].
We use [GPT four o|GPT-4o].
We use Python [three point twelve|3.12], not Python [two|2].
It is version [one point oh point three|1.0.3].
It is [v two|v2], or [v two point one|v2.1].
She had [covid nineteen|COVID-19].
I used GPT two days ago.
It is [K O W L S K Y|KOWLSKY].
It is [k o w l s k y|KOWLSKY].
It is spelled [K, O, W, A, L|KOWAL].
It is [A double L E N|ALLEN].
It is [B X seven Q two|BX7Q2].
It is [BX seven Q two|BX7Q2].
She works at [I B M|IBM] on the [A P I|API].
It is a [U S|US] firm.
it is a [p d f|PDF] of the [a p i|API]
Sales fell in [Q three|Q3].
Take vitamin [B twelve|B12] a day.
Take vitamin D two times a day.
It is a [four K|4K] film in [three D|3D].
That is plan B I think.
Pick A, B, or C.
I I think a a dog did it.
I got an A two years ago.
It costs [ten|10] a day.
# Addresses
Write to [sam dot jones at example dot com|sam.jones@example.com] today.
Send it to [maria underscore lopez at gmail dot com|maria_lopez@gmail.com].
My email is [sam at example dot co dot uk|sam@example.co.uk].
It is [j smith at gmail dot com|jsmith@gmail.com].
Email [sam ninety nine at gmail dot com|sam99@gmail.com].
Email [sam at example.com|sam@example.com].
Email [sam.jones at example.com|sam.jones@example.com].
Email [sam at acme corp dot com|sam@acmecorp.com].
Email [sam at my dash firm dot com|sam@my-firm.com].
Email me at [sam at example dot com|sam@example.com].
You can reach her at [jo at example dot org|jo@example.org].
It is [jo at example dot org|jo@example.org].
Find us at [example dot com|example.com].
Look at [example dot com|example.com].
Read the guide at [example dot com|example.com].
I work at [example dot com|example.com].
Go to [w w w dot example dot com slash help|www.example.com/help].
Go to [docs dot python dot org slash three|docs.python.org/3].
Go to [example.com slash about dash us|example.com/about-us].
Go to [https colon slash slash example dot com|https://example.com].
Go to [example dot c o dot u k|example.co.uk].
Open [report dot P D F|report.pdf] and [config dot json|config.json].
Open [my underscore notes dot txt|my_notes.txt].
Open [README dot md|README.md].
Unpack [backup dot tar dot gz|backup.tar.gz].
The dot com bubble burst.
Come at noon on the dot.
Add a dot at the end, and dot it.
Email Sam at work.
Email [Sam dot Jones, at example dot com|sam.jones@example.com].
It is [will at gmail dot com|will@gmail.com].
It is [j o h n at gmail dot com|john@gmail.com].
It is [john dot smith one two three at yahoo dot co dot uk|john.smith123@yahoo.co.uk].
Send feedback at [example dot com slash help|example.com/help].
Everything's at [example dot com|example.com].
We use dot net at a dot com firm.
# Titles and spellings
Ask [doctor|Dr.] Cohn or [mister|Mr.] Lee.
Ask [missus|Mrs.] Brown or [professor|Professor] Smith.
ask [mister jones|Mr. Jones]
The doctor said so.
I saw the doctor Monday.
Thank you, doctor. Sarah is next.
Doctor I need help.
Listen, mister, you are late.
She misses Sarah.
I left [to day|today], and return [to morrow|tomorrow] or [to-night|tonight].
It is [to day's|today's] news.
It is day to day work.
It varies from day to day.
Take her to day care.
Go to day two.
I did it [my self|myself].
It helps my self-esteem.
It helps my [self esteem|self-esteem].
I read every one of them.
We tried [self hosting|self-hosting] and [fine tuning|fine-tuning].
It is a [multi stage|multi-stage] build for a [non profit|non-profit].
It is his true self showing.
"""

OTHERS = """
de Es waren [dreiundzwanzig|23] Leute da.
de Das war im Jahr [neunzehnhundertdreiundsechzig|1963].
de Das kostet [zwölftausendfünfhundert Euro|12.500 €].
de Es sind [drei Komma fünf Prozent|3,5 %].
de Es sind [zwei Komma fünf Millionen|2,5 Millionen] Menschen.
de Es sind [eine Million zweihunderttausend|1.200.000] Menschen.
de Wir kommen um [acht Uhr|8 Uhr] [dreißig|30].
de Wir kommen am [dritten März|3. März].
de Das kostet [zwölf Euro fünfzig|12,50 €].
de Wir sind [elf|11] Spieler.
de Es sind zwischen drei und [zwanzig|20] Tage.
de Tausend Dank, gib acht auf eine Million Dinge.
de Ich habe ein Auto und zwei Kinder, im zehnten Jahr.
fr Il y a [quatre-vingt-dix-sept|97] personnes.
fr Il a [vingt et un|21] ans.
fr C'est en [mille neuf cent quatre-vingt-quatre|1984].
fr Il y a [six cents|600] personnes.
fr C'est [six euros|6 €].
fr C'est [quinze virgule deux pour cent|15,2 %].
fr Il y a [vingt-cinq mille|25\N{NO-BREAK SPACE}000] habitants.
fr Il y a [trois millions|3 millions] de personnes.
fr Il vient le [trois|3] mars à [quatorze|14] heures [trente|30].
fr Merci mille fois pour un livre neuf, et des cents et des mille.
fr Il y a 15 euros et six pommes.
es Hay [treinta y cinco|35] personas.
es Fue en [mil novecientos ochenta y siete|1987].
es Tengo [once|11] libros y [doce|12] discos.
es Son [doscientos cincuenta euros|250 €].
es Subió un [tres coma cinco por ciento|3,5 %].
es Hay [dos millones|2 millones] de personas.
es Viene el [cinco|5] de mayo.
es Mil gracias a miles de personas, y cientos más.
es Son [veinte euros con cincuenta céntimos|20,50 €].
es Es el décimo de los tres.
it Ci sono [ventitré|23] persone.
it Era il [millenovecentottantaquattro|1984].
it Sono [centottantuno|181] pagine.
it Sono [dodicimila euro|12.000 €].
it Sale del [sei virgola due per cento|6,2%].
it Ho [venti|20] anni.
it Tu sei qui con i venti del nord, grazie mille.
it Non sei mai a casa.
pt São [vinte e cinco|25] pessoas.
pt Foi em [mil novecentos e oitenta e sete|1987].
pt São [duzentos reais|R$ 200].
pt Subiu [dez por cento|10%].
pt Eu tenho [doze|12] anos.
pt É um doce dos meus pais.
nl Er zijn [drieëntwintig|23] mensen.
nl Het was in [negentienhonderd drieënzestig|1963].
nl Het was in [negentien drieënzestig|1963].
nl Het kost [vijftig euro|€ 50].
nl Het is [twee komma vijf procent|2,5%].
nl Het is onze auto, ten minste in november.
pl Ten dom i ten most są w centrum, a o to chodzi.
sv Vi ses i november, sex personer.
ro El trece prin oraș.
"""


def cases(lines):
    for line in lines:
        said = re.sub(r"\[(.*?)\|.*?\]", r"\1", line)
        yield said, re.sub(r"\[.*?\|(.*?)\]", r"\1", line)


ENGLISH_CASES = list(cases(line for line in ENGLISH.strip().splitlines() if line[0] != "#"))
OTHER_CASES = [(line[:2], *case) for line in OTHERS.strip().splitlines() for case in cases([line[3:]])]


@pytest.mark.parametrize(("language", "said", "written"), [("en", *case) for case in ENGLISH_CASES] + OTHER_CASES)
def test_is_written_alike_live_and_whole_with_and_without_a_language(language, said, written):
    assert {rewrite(said, code, ahead) for code in (language, None) for ahead in (0, 1, 99)} == {written}
