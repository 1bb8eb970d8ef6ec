"""Every tuned number of recognition. Lengths are in seconds; the rest are probabilities, shares, costs or counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    # The detector misses quiet speech that the model reads well, so its input is brought up towards a peak.
    target_peak: float = 0.1
    max_gain: float = 10.0
    peak_half_life_s: float = 4.425
    paused_peak_half_life_s: float = 0.1365  # the next voice may be far quieter
    gain_pause_s: float = 0.13
    warming_s: float = 0.48  # of a quiet room, without which it misses a short word at the very start
    adapting_s: float = 0.64  # then it overrates the real room for so long
    # In a long silence the detector is most of the cost, so it is run less often until a window is louder.
    silent: float = 0.04
    rest_after_s: float = 1.54
    rest_stride_s: float = 0.13
    wake_level: float = 1.4

    # The gate. `release`, `floor` and `opening` are multiples of the user's speech threshold.
    release: float = 0.7  # speech ends below this
    floor: float = 0.16  # a sound above this may be faint speech
    opening: float = 6.0  # probability above the floor, summed over windows, that opens the gate
    clear: float = 0.8  # speech this likely is no longer faint
    pre_roll_s: float = 0.32
    faint_pre_roll_s: float = 1.54  # the detector is late to notice faint speech
    held_pre_roll_s: float = 8.2  # passed when a key was held and the gate never opened
    tail_s: float = 0.16  # passed at once after speech; its end is a short pause
    cache_aware_tail_s: float = 1.02  # such a model writes a word some time after it was said
    bridge_s: float = 1.02  # of a pause, passed when speech resumes: its length tells a comma from a full stop
    thinking_bridge_s: float = 0.35  # the same in a dictation, where the model would take thinking for a full stop
    masking: float = 0.3  # a background with this share of the speech's power may hide speech from the detector
    masking_level_s: float = 0.26  # over which that power is measured
    masked_s: float = 3.07  # passed on either side of speech under such a background
    onset_s: float = 0.064  # how late the detector may be; a transducer can put its first token well before that

    # When a live pass runs.
    low_hop_s: float = 0.16
    balanced_hop_s: float = 0.26
    battery_hop_s: float = 0.64
    hurried_hop_s: float = 0.77
    pass_s: float = 0.1  # about how long one takes on a CPU; none starts so soon before a pause's own
    long_pause_s: float = 0.32  # beyond the tail: then no word waits for the next to complete a phrase
    split_sentence_s: float = 30  # unbroken talk is cut into utterances, at a sentence's end or else anywhere
    split_word_s: float = 60

    # The encoder's cache.
    look_ahead_s: float = 2.0  # the audio after a frame when it settles; with much less, words double
    left_context_s: float = 9.0
    trim_s: float = 1.0  # the cache is trimmed when it holds this much more
    spare_s: float = 6.0  # its room beyond the left context
    warm_up_s: float = 8.0  # the features' statistics are still moving, so nothing settles
    always_rebuild_s: float = 3.2  # until then every pass rebuilds the cache
    rebuild_s: float = 1.0  # for the rest of the warm-up, one does so this often
    worth_keeping: float = 4.0  # tokens, weighed by confidence, that a rebuild may not lose: more than noise gives
    statistics_s: float = 12.0  # older features make the model fall silent
    kept_features_s: float = 8.0  # behind the settled frames, for a retry
    language_primer_s: float = 3.84  # of the last utterance, which carries its language to the next
    language_words: int = 4  # fewer do not show a language

    # Commits. A wait is (confidence, seconds).
    waits: tuple[tuple[float, float], ...] = ((0.95, 0.32), (0.8, 0.8), (0.0, 1.6))  # this sure and old
    split_wait: tuple[float, float] = (0.7, 0.8)  # if the next word starts less surely, the two may yet be one
    mark_wait: tuple[float, float] = (0.7, 0.96)  # a less sure mark waits, since it decides the next word's case
    draft_wait: tuple[float, float] = (0.6, 0.48)  # the draft leaves out a last word that is less sure and younger
    steady: float = 0.7  # a word in the draft gives way only to a surer one
    sure_at_pause: float = 0.6  # a less sure word waits for the utterance to end, since more speech often mends it
    # Aligning the committed words with a new hypothesis. A word with no counterpart costs 1.
    aligned_words: int = 8
    shift_s: float = 0.96  # so does one that has moved this far
    respelling_cost: float = 0.8
    regrouping_cost: float = 0.3  # of one word read as two, or two as one
    insertion_cost: float = 0.5  # of a new word among the committed ones, which it is too late to write

    # A phrase is credible with evidence of 1, which either of the first two gives alone.
    sure: float = 0.9  # its words' median confidence
    certainty_s: float = 0.16  # of speech near it with at least the probability `certain`, which no sneeze reaches
    certain: float = 0.99
    near_s: float = 0.5
    held_evidence: float = 0.4
    ample_evidence: float = 1.6  # with less, one pass in many may have reached 1 by chance
    phrase_gap_s: float = 0.64
    invented: float = 0.5  # a less sure last word is invented if it starts within `last_sound_s` of the speech's end
    last_sound_s: float = 0.25

    # Retries of speech that gave no words.
    token_s: float = 0.32  # the speech that a token accounts for, at least
    wordless_s: float = 0.3  # is retried
    lost_s: float = 1.2  # is retried in every way, and reported
    patience_s: float = 4.0  # is retried although it is still going on
    retry_floor: float = 0.15  # less likely speech is trimmed from the ends, but for a margin
    retry_margin_s: float = 0.16
    lone_word_s: float = 1.2
    retry_confidence: float = 0.5  # the mean that stock phrases stay below
    brief_s: float = 0.8  # less speech between two words is mostly a hesitation, so its words need more
    brief_confidence: float = 0.8
    recent_tokens: int = 64

    # Files are cut at a long pause; at a short one after a sentence's length; or else at the best place in a range.
    segment_pause_s: float = 3
    sentence_pause_s: float = 1
    sentence_s: float = 4
    shortest_segment_s: float = 10
    longest_segment_s: float = 30
    batch_s: float = 12  # short clips are gathered up to this, which keeps the matrix products busy
    gpu_batch_s: float = 192  # a GPU searches a whole batch in the time of its longest segment

    # The steps that a GPU takes by itself: so many for each frame, and some to spare. With too few it waits again.
    tdt_steps: float = 0.7
    rnnt_steps: float = 1.7
    spare_steps: int = 5

    # The search, in log probability.
    margin: float = 7.0  # a choice or a hypothesis this far below the best is not followed
    favoured_margin: float = 14.0  # the same for one that spells a vocabulary entry
    favoured_paths: int = 4
    letter_bonus: float = 1.3
    free_letters: int = 2  # earn nothing: a short entry is too easily confused with a common word
    max_bonus: float = 15.0
    command_bonus: float = 4.0  # the most for a spoken command, which ordinary words must be able to beat
    everyday_confidence: float = 0.9  # an everyday word is one that the model writes surely, in few tokens
    everyday_tokens: int = 3
    commonest_share: float = 0.35  # of a tokeniser's pieces, which are in order of frequency

    # Entries matched by sound. A slack is how far below 1 the likeness may fall; Zipf frequencies are logarithms.
    sound_words: int = 4  # an entry may be heard as so many
    least_likeness: float = 0.6  # of the consonants
    rival_forms: int = 16  # those nearest in consonants are compared in full
    slack: float = 0.1  # for a rare word that the model is sure of
    doubt_slack: float = 0.35  # for each unit of doubt, up to `full_doubt`
    full_doubt: float = 0.5
    name_slack: float = 0.05  # for a capital that no sentence's start explains
    taught_slack: float = 0.05  # towards what the entry was once heard as
    exact_slack: float = 0.3  # for just that, written as a name
    gap_slack: float = 0.06  # taken off for each further word, since runs of words make so many sounds
    zipf_slack: float = 0.09  # taken off for each step of frequency
    crowding: float = 0.05  # taken off for each tenfold of `few_entries`: among many, some entry is always near
    few_entries: int = 100
    full_letters: int = 6  # a shorter form has a share of the slack
    everyday_zipf: float = 3.6  # the search does not favour a sounds-like form that is this common
    rarest_zipf: float = 2.0
    unlisted_zipf: float = 3.0  # of any word in a language that has no list
    collocation_zipf: float = 2.0  # words that are said together are so much commoner than chance
    telling_zipf: float = 5.3  # words this common show their language
    remembered_phrases: int = 4096

    # What a correction teaches.
    corrected_words: int = 12  # a longer change is rewording
    pairing_bonus: float = 0.1  # for each heard word that is given a counterpart
    name_zipf: float = 4.4  # few names are commoner
    grammar_zipf: float = 5.5  # a word this common is never learnt
    jargon_zipf: float = 2.8  # nor is one in lower case that is this common, in the place of another real word
    name_likeness: float = 0.25  # the least between a rare name and what it replaces, as spellings can mislead
    misheard_likeness: float = 0.45  # for a word in lower case, or in the place of a common name
    respelt_likeness: float = 0.8  # for a common name

    def __post_init__(self) -> None:
        arrival_s = (
            max(self.bridge_s, self.faint_pre_roll_s) + max(self.battery_hop_s, self.hurried_hop_s) + self.pass_s
        )
        room_s = self.left_context_s + self.spare_s
        rules = {
            "a pass must fit in the cache": self.trim_s + self.look_ahead_s + arrival_s < self.spare_s,
            "the warm-up must fit in the cache": self.warm_up_s + 2 * self.rebuild_s + arrival_s < room_s,
            "the longest pre-roll must fit in the cache": max(self.held_pre_roll_s, self.masked_s) + arrival_s < room_s,
            "the gate must keep all that it may pass": max(self.masked_s, self.bridge_s) <= self.held_pre_roll_s,
            "the detector may rest only below the gate's floor": self.silent <= 0.5 * self.floor / 2,
            "a pause must outlast the pass before it": self.pass_s < self.tail_s,
            "a retry needs its features": self.patience_s + self.look_ahead_s <= self.kept_features_s,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError("; ".join(broken))


POLICY = Policy()
