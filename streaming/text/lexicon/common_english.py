"""Everyday English words that are seldom names. One that the model capitalised in mid-sentence may be lowered."""

from parakeet_live.streaming.text.lexicon.schema import words

COMMON = words("""
    able above accept access account action actual add address advice afternoon against ago agree ahead air allow
    almost alone along already alright although always among amount answer anybody anyone anything anyway anywhere
    appear apply approve area argue arrive article ask assume attach attend avoid bad bag basic beautiful became become
    bed began begin behind being believe below besides best better beyond big bit black blue board body book bottom
    bought box bread break breakfast brief bright bring broke broken brother brought budget bug build built business
    busy buy call came cancel cannot car card care carry case catch cause certain chair chance change chapter cheap
    check child children choice choose city class clean clear click client close code coffee cold collect come comment
    common company compare complete computer confirm consider contact continue cool copy correct cost count country
    couple course cover create current customer cut daily dark data date day deal dear decide deep default definitely
    delete deliver describe design despite detail develop different difficult dinner direct discuss doctor dog doing
    done door double doubt draft draw drink drive drop dry due early easily easy eat edit effect effort egg either else
    email empty end enjoy enough enter entire error especially even evening event ever everybody everyone everything
    exact example except exist expect expensive experience explain extra eye face fact fail fair fall family far fast
    father favourite feature feedback feel felt few field figure file fill final find fine finish fire first fit fix
    floor follow food forget forgot form forward found free fresh friend front full fun further future game gave general
    get getting give given giving glad go goes going gone good got great green group grow guess half hand handle happen
    happy hard hardly having head health hear heard heavy held hello help hey hi high hold home honest hospital hot hour
    house however huge idea imagine important improve include increase indeed information inside install instead
    interest invite invoice issue item itself join keep kept key kind kitchen knew know known language large last late
    later lead learn least leave left less let letter level life light like likely line link list listen little live
    load local long look lose lost lot love low lunch machine made mail main make making man manage manager many market
    matter maybe mean meant meanwhile meet member message method middle milk mind minute miss mistake model moment money
    month more morning most mother move moving much music myself name near necessary need neither never new news next
    nice night nobody none normal note nothing notice number obvious offer office often oh ok okay old once open option
    order other otherwise outside overall own pain paper parent part party pass patient pay people per perfect perhaps
    person phone pick picture piece place plan play plus point poor possible post power prefer prepare present press
    pretty previous price print probably problem process product program project provide public pull push put question
    quick quiet quite rain raise ran rather reach read ready real reason receive recent record red reduce regarding
    release remain remember remind remove rename repeat replace reply report request require research rest result
    return review right risk road room round rule run running sad safe said sale same save saw say schedule school
    search second section see seem seen sell send sense sent serious server service set several share short show side
    sign similar simple simply since single sit size sleep slow small soft software somebody someone something
    sometimes somewhere soon sorry sort sound space speak special spend spent staff stand start state stay step still
    stop store story strange street strong student study stuff such sudden suggest support suppose sure system table
    take taken taking talk task tea teach team tell ten term test text thank therefore thing think third though thought
    ticket till time tiny tired today together told tomorrow tonight took tool top total touch toward town train travel
    tree tried trip trouble true try turn type understand unfortunately unless until update upon urgent use user using
    usual value various version video view visit voice wait walk wall want warm warning watch water way wear weather
    week weekend welcome well went whatever whenever whereas white whole wide wife win window wish within woman wonder
    word work world worry worse worst worth write writing written wrong wrote yeah year yellow yesterday yet
    yourself""")
