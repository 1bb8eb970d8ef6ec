import pytest

from tests.text.speaking import written


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Open source slash auth slash session dot pie now.", "Open source/auth/session.py now."),
        ("Look in slash etc slash hosts.", "Look in /etc/hosts."),
        ("Run pytest dash x dash dash last dash failed, and wait.", "Run pytest -x --last-failed, and wait."),
        ("Run it with dash v.", "Run it with -v."),
        ("Update the read me dot md and package dot JSON.", "Update the README.md and package.json."),
        ("Call it all caps max underscore retries. Then go.", "Call it MAX_RETRIES. Then go."),
        ("Set user underscore id to none.", "Set user_id to none."),
        ("Set user, underscore, name to none.", "Set user_name to none."),
        ("Max underscore retries is too low.", "max_retries is too low."),
        ("Use camel case user profile cache.", "Use userProfileCache."),
        ("Rename it to snake case max retry count and save.", "Rename it to max_retry_count and save."),
        ("Kebab case my widget name.", "my-widget-name."),
        ("Camel case get user by ID is slow.", "getUserById is slow."),
        ("Add kebab case main menu, constant case time limit.", "Add main-menu, TIME_LIMIT."),
        ("Make pascal case user card ~ render faster.", "Make UserCard render faster."),
        ("The ticket is ABC dash one four two.", "The ticket is ABC-142."),
        ("Read items open bracket zero close bracket first.", "Read items[0] first."),
        ("Call print open paren close paren.", "Call print()."),
        ("Use java no space script.", "Use javascript."),
        ("It is well hyphen known, and slash or true.", "It is well-known, and/or true."),
        ("Write sam at sign home.", "Write sam@home."),
        ("It is all caps urgent today.", "It is URGENT today."),
        ("My code is Alpha Bravo Charlie seven Delta.", "My code is ABC7D."),
        ("It is tango, echo, sierra, tango.", "It is TEST."),
        ("Spell k o w.", "KOW."),
        (
            "Her name is spelled K O W L S K Y. The code is B X seven Q two.",
            "Her name is spelled KOWLSKY. The code is BX7Q2.",
        ),
    ],
)
def test_code_in_prose(said, expected):
    assert written(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "Add a dash of salt.",
        "Stores slash prices in May.",
        "Slash prices now.",
        "We will slash costs and drastically slash waste.",
        "They plan to slash 200 jobs.",
        "They could slash IT budgets.",
        "These results underscore concerns about it.",
        "I must dash home, in my polka dot dress.",
        "He won the 100 meter dash easily.",
        "My new dash cam has a red dot on it.",
        "The dot com bubble burst.",
        "There is no space left.",
        "No space left on device.",
        "Don't write in all caps today.",
        "All caps are off.",
        "I prefer camel case for variables.",
        "Snake case is common.",
        "The water pipe burst, and hard work equals success.",
        "Press the space bar twice.",
        "Mike, Oscar, Victor and Sam met at Hotel India.",
        "Mike flew Delta in November.",
        "How do you spell it?",
        "Spell a word.",
    ],
)
def test_prose_keeps_the_names_of_symbols(said):
    assert written(said) == said


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            "Git commit dash m open quote fix open parenthesis auth close parenthesis colon handle null OAuth token "
            "in the CLI close quote.",
            'git commit -m "fix(auth): handle null OAuth token in the CLI"',
        ),
        ("Git checkout, dash B, feature slash login. Press enter.", "git checkout -b feature/login\n"),
        ("LS dash L A.", "LS -la"),
        ("Ls dash a.", "ls -a"),
        ("Cd dot dot slash source.", "cd ../source"),
        ("Cd tilde slash work.", "cd ~/work"),
        ("Git add dot.", "git add ."),
        ("Cat log dot txt pipe grep error.", "cat log.txt | grep error"),
        ("Head dash n five.", "head -n 5"),
        ("Git status. | Git push.", "git status git push"),
        ("Echo dollar sign all caps home.", "echo $HOME"),
        ("Spell golf india tango status.", "git status"),
        ("X equals camel case is open.", "x = isOpen"),
        ("Fix the grace period bug, comma, now.", "fix the grace period bug, now"),
    ],
)
def test_literal_mode_adds_nothing(said, expected):
    assert written(said, literal=True) == expected
