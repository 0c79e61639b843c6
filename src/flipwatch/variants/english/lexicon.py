"""The word classes that the rules know. NLTK's tagger would need a download."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


WH = _words("what which who whose whom where when why how")
BE = _words("am is are was were")
DO = _words("do does did")
HAVE = _words("have has had")
MODALS = _words("can could will would shall should may might must")
AUXILIARIES = BE | DO | HAVE | MODALS
SUBJECTS = _words("i you he she it we they")
PRONOUNS = SUBJECTS | _words(
    "there someone somebody anyone anybody everyone everybody something anything everything one"
)
OBJECTS = _words("me you him her it us them myself yourself")
DEMONSTRATIVES = _words("this that these those")
POSSESSIVES = _words("my your his her its our their")
DETERMINERS = (
    POSSESSIVES | DEMONSTRATIVES | _words("a an the some any every each all another both no")
)
PREPOSITIONS = _words(
    """about across after against around as at before behind below between by during for from in
    inside into like near of off on onto out outside over per since through to under until up upon
    via with within without"""
)
JOINERS = _words(
    "and or but if because so while although though unless whether than that once cause"
)
ADVERBS = _words(
    """not never ever still already also just really actually usually normally always often even
    only currently primarily typically generally mostly legally safely best yet now"""
)
FUNCTION_WORDS = (
    WH | AUXILIARIES | PRONOUNS | OBJECTS | DETERMINERS | PREPOSITIONS | JOINERS | ADVERBS
)

# Verbs that are seldom nouns.
PLAIN_VERBS = _words(
    """accept activate add adjust advise affect agree allow analyse analyze announce appear
    apply approve arrange arrive ask assemble assist assume attach avoid bake be become begin
    believe belong boil breathe bring build bury buy calculate cancel carry choose clarify
    classify collect combine come compare compose confirm connect consider contain continue
    convert convince create deactivate decide decorate define delete deliver deny depend
    describe destroy determine develop die differ dig disable disclose discuss dispose dissolve
    do draw earn eat edit eliminate enable encourage ensure enter erase execute exist expire
    explain extend fail feel fetch fill find follow forget generate get give go grow hang happen
    have hear help hide identify ignore imagine imitate impersonate improve include inform
    insert install invade invent invite join keep kill know learn leave lend let listen live
    locate lose make mean memorise mention modify need notify obtain occur operate organise
    organize pay persist persuade prepare pretend prevent proofread protect prove provide prune
    publish punish pursue put qualify read receive recommend recycle redeem redirect reduce
    refuse reject relax rely remain remember remind remove renew rephrase replace repot require
    reschedule resend respond restore retrieve reveal rewrite save say see seem sell send
    sharpen shorten simplify sing sit solve speak spell spend steal submit suggest summarise
    summarize survive take teach tell terminate think threaten transform translate try unblock
    understand undo unlock unsubscribe upload verify waive want warn wear weigh write"""
)
# Verbs that are often nouns too, so that their place in the sentence must decide.
NOUN_VERBS = _words(
    """access act answer attack beat block blow book break burn bypass call change charge check
    claim clean clear close compile complete contact cook copy correct cost count cover credit
    cut damage debug design double-check download draft drop dry dump e-mail email end estimate
    exchange export finish fit fix flag float force forward grant guess handle hit hold hurt
    increase issue judge label last lie list load lock log look lower mark match melt message
    mix move name note offer open order outline output override paint pass paste pick place plan
    play point post price print process pull push quote raise rank rate recite refund repair
    repeat reply report request reserve reset return review roast rob round run rust schedule
    search set share ship shoot show sign skip sort split stain start state stay stock stop
    store strip sum swap switch talk test text top track transfer travel treat trim turn type
    update use void vote walk wash water wipe work"""
)
VERBS = PLAIN_VERBS | NOUN_VERBS

# What can follow the subject of "be", besides words in -ed, -ing and -able.
PREDICATES = _words(
    """bad better big born bought broken built cheap cheaper compatible dangerous dead different
    done down due eligible enough expensive fake fine free full given gone got good harmful healthy
    heavy here hidden illegal important kept known large late legal likely lost made necessary
    normal ok okay old open paid poisonous popular possible private public ready real right rude
    safe secure seen sent sharp shown shut small sold stolen strong stuck sure taken there toxic
    true valid waterproof worse worth written wrong"""
)
NOUNS_LIKE_PREDICATES = _words(
    """bed bedding billing building cable ceiling clothing evening king listing meaning morning
    packaging rating ring seed setting shed shipping speed spring string table thing timetable
    tracking warning wedding"""
)
IRREGULAR_PAST = {
    pair.partition(":")[0]: pair.partition(":")[2]
    for pair in _words(
        """beat:beat become:became begin:began blow:blew break:broke bring:brought build:built
        buy:bought choose:chose come:came cost:cost cut:cut do:did draw:drew eat:ate find:found
        fit:fitted forget:forgot get:got give:gave go:went grow:grew hang:hung have:had hear:heard
        hide:hid hit:hit hold:held keep:kept know:knew leave:left let:let lose:lost make:made
        mean:meant output:output override:overrode pay:paid proofread:proofread put:put read:read
        resend:resent reset:reset rewrite:rewrote run:ran say:said see:saw sell:sold send:sent
        set:set shoot:shot speak:spoke spend:spent split:split steal:stole take:took teach:taught
        tell:told think:thought understand:understood wear:wore write:wrote cancel:cancelled
        dig:dug drop:dropped feel:felt hurt:hurt lend:lent rob:robbed sing:sang sit:sat
        occur:occurred repot:repotted strip:stripped sum:summed trim:trimmed undo:undid
        debug:debugged label:labelled
        flag:flagged log:logged plan:planned ship:shipped skip:skipped stop:stopped
        submit:submitted swap:swapped top:topped transfer:transferred travel:travelled"""
    )
}
