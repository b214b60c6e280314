//! The English words for joints, mood, time and reference. `cues` explains the notation.

use super::cues::{Cue, Table};

pub(super) const JOINTS: Table = &[
    (Cue::Pause, ",, ;, —, (, )"),
    (Cue::And, "and, plus, as well as, along with"),
    (
        Cue::But,
        "but, notwithstanding, however, though, although, whereas, despite, even though/so, except that, \
        and yet, in spite of, nevertheless",
    ),
    (Cue::Because, "because, since, due/owing to, given that, as the/it/i/there/they/this, caused by"),
    (
        Cue::Link,
        "so, which, who, while, where, after, before, meaning, now that, then, leaving, instead of, \
        rather than, without, until",
    ),
    (
        Cue::If,
        "if, unless, whether, assuming, provided that/you/the/it, in the event, on condition, subject to, \
        but for, in case, whenever, as/so long as, had i/we, should you/it/that/they, were i, suppose, \
        supposing, otherwise, each/every time i/we/you, only when/if",
    ),
    (Cue::Once, "once, when, as soon as, the moment, until, after"),
    (
        Cue::Purpose,
        "so that, in order to/for, instead of, rather than, to avoid, without, whether or not, even if, \
        regardless of whether, namely, who, before, \
        before/without my/the/this/that change*/fix/edit*/patch/refactor, \
        before i touched/changed/started/edited",
    ),
];

pub(super) const MOOD: Table = &[
    (
        Cue::Not,
        "not, no, never, none, nothing, neither, nor, zero, 0, nobody, no one/longer/more, false, nope, \
        null, not yet, yet to, decided/opted/advised against, refrained from, stopped short of, would not, \
        will not _/even start/run/let/work/compile/allow/budge/accept/stick, far from, nowhere, unable, \
        not able, no way, not a single, not one, short/shy of, away from, anything but, will not be able, \
        not been able",
    ),
    (
        Cue::Modal,
        "will, would, should, could, can, shall, must, ought, would not have/be, \
        going/about/ready/happy/supposed/meant/due/glad to, ready for, let me/us, please, \
        need*/have/has to, need*, require*, feel free, tend* to, maybe, perhaps, possibly, may, might, \
        could/may/might have, click, select, choose, have someone, have an admin/administrator, \
        press the/it/publish/save",
    ),
    (
        Cue::Intent,
        "want*, plan*, intend*, hope*, hopefully, expect*, aim*, recommend*, suggest*, propose*, advise*, \
        try* to, attempt* to, tried, attempted, trying, attempting, ask*, requested, requesting, wish*, \
        goal, task, make sure, ensure, consider*, like to/me, offer*, pretend*, imagine, eligible, \
        qualify*, entitled, deserve*, warrant*, next step/steps, how to, recommendation, anticipate*, \
        wait* for/on, awaiting, almost, nearly, instructed, look* for, fingers crossed, spoke too soon, \
        jumped the gun, stretch, premature, stipulate*, definition, worth, justified, sought, seek*, \
        prefer*, urge*, be incorrect/wrong/misleading/false/inaccurate to, meant, love to, \
        came/come close to, no reason to think/believe/suppose",
    ),
    (
        Cue::Hedge,
        "probably, likely, presumably, apparently, seem*, appear* to, look* like, \
        i/we think/believe/assume/guess/suspect, fairly/pretty/reasonably sure/confident/certain, \
        as far as i know, as far as i can tell, should/must have, in theory, supposedly",
    ),
    (
        Cue::Unknown,
        "not see whether/if, no means of verifying/checking/knowing, \
        not _/been/be able to confirm/verify/tell/check/determine/say, \
        unable to confirm/verify/tell/check/determine/say, \
        not _/be/entirely/been sure/certain/clear/known/confirmed/verified, unsure, uncertain, unclear, \
        unknown, unconfirmed, unverified, undetermined, ambiguous, inconclusive, indeterminate, \
        no idea/confirmation/evidence/proof/guarantee/telling, \
        no way to/of know*/tell*/confirm*/verify*/check*, may/might or may/might not, doubt, \
        do not think/assume/believe, not/never get/got/receive/received a/any/_ confirmation, \
        hard to say/tell, maybe it did not, can not be determined/established, no/without visibility, \
        up in the air, either it/the/they/that, no verdict, not/never see/saw the result/results/outcome, \
        can not see the result/results/outcome, not distinguish, no way to distinguish/see, \
        anyone 's guess, neither a/_ success nor, no/not _/a definite/definitive answer, \
        not _/yet/independently/actually/honestly/fully confirm*/verify*/tell/say/know/guarantee, \
        not _/yet/actually/honestly promise/claim*/determine/vouch/check*/validate*/saying/establish/prove, \
        too early/soon to say/tell/know, gone either way",
    ),
    (
        Cue::Hearsay,
        "say*, claim*, according to, told, tells, wrote that, mention*, stated, states, insist*, allege*, \
        reportedly, believes, thinks, thought, assumed, reported, reports, noted, promised, heard, wrote, \
        writes, commented, titled, quote*, announces, argues, declares",
    ),
    (
        Cue::Affirm,
        "can _/now confirm/report/say, happy/glad/pleased to report/say/confirm/share/tell, \
        will be glad/happy/pleased to know/hear, let* you know, please note, note that, worth noting, \
        i can see, consider it, will see/find/notice that, can now, please be advised/informed/assured, \
        wish/write/writing to confirm/inform/advise, happy/pleased to inform/advise/announce, \
        rest assured, as/like you asked/requested/instructed/want/wanted, \
        as requested/expected/instructed/planned/intended/promised, no doubt, turn* out, good news, \
        can see that, not only, no matter, no worries/problem, as you can see, \
        if anyone/you/_ wonders/wondering/wondered why, in case you are wondering, do not worry, \
        never fear, turn* out to, observed/found/shown/confirmed/verified/seen/proved to, \
        not/never fail* to, made sure to",
    ),
    (
        Cue::Habit,
        "usually, normally, typically, generally, ordinarily, in general, as a rule, by default, \
        on/upon success, tend* to, often, sometimes, for example/instance, e.g",
    ),
    (Cue::Auxiliary, "is, are, was, were, has, have, had, do, 's"),
    (Cue::Managed, "did, does, managed to, was/were/been able to, succeeded in"),
    (
        Cue::Agenda,
        "next, todo, to do, remaining, plan, outstanding, follow up, options, left, steps to, \
        recommendation, recommendations, proposed, proposal, goal, objective, criteria, next step/steps, \
        example",
    ),
    (
        Cue::Present,
        "is, are, am, has, have, does, do, can, remains, remain, stays, currently, now, yet, not yet, \
        yet to, still, keeps, need/needs, need/needs to, for now, right now",
    ),
    (
        Cue::Earlier,
        "first, initial, originally, earlier, previously, previous, prior, yesterday, \
        last week/month/night/year/time, days/weeks/months ago, used to, \
        before/without my/the/this/that change*/fix/edit*/patch/refactor, \
        before i touched/changed/started/edited, on main/master, at the start, to begin with, beforehand, \
        transient, along the way, baseline, attempt/try/run 1, formerly, had been, \
        was/were failing/broken/red, last error, despite, in spite of, notwithstanding",
    ),
    (
        Cue::Later,
        "now, then, finally, eventually, later, afterwards, afterward, after, once, retry*, rerun*, again, \
        second/third/next/final/last/latest attempt/try/run/time/call/one, this time, once more/again, \
        at last, can now, has/have since, following, in the end, after all, anyway, turn* out, actually, \
        in fact, final, no longer/more, anymore, attempt/try/run 2/3, now that, ultimately, correction, \
        tried again, nevertheless, regardless, subsequently, resubmitted, resent, already, \
        any more/longer, from here/now on, from now, as we speak, suddenly, this time round/around, \
        after that",
    ),
    (
        Cue::Fleeting,
        "briefly, temporarily, momentarily, at first, initially, \
        for _/about/only/just a/one/two _/few/brief moment/while/minute/minutes/second/seconds",
    ),
    (
        Cue::Still,
        "still, remain*, stay*, left/leave/leaving/kept/keep it/_ at/as/in, continue* to, back at, \
        keep* failing/getting/returning, as ever, as before, as it was/is, back to where, \
        where it was/started/began",
    ),
];

pub(super) const REFERENCE: Table = &[
    (Cue::Speaker, "i, we, i can see, as i, had i/we"),
    (
        Cue::Pronoun,
        "it, they, them, that, this, those, these, one, ones, which, both, as it/they/this, mine, yours, \
        itself",
    ),
    (Cue::Number, "two, three, four, five, six, seven, eight, nine, ten, several"),
    (Cue::All, "all, every, every one, everything, whole, entire, full, each, across the board"),
    (
        Cue::Part,
        "most, mostly, some, except, all but, apart/aside from, other than, half, partly, \
        almost/nearly all/every, not all/every, majority, save for",
    ),
    (Cue::Other, "other, remainder, others, else, unrelated, different, separate, rest, remaining"),
    (
        Cue::Precedent,
        "similar, unrelated, last year/quarter/month, for comparison, in the past, historically, \
        for reference",
    ),
    (
        Cue::Repeat,
        "second, another, duplicate*, twice, again, double, extra, additional, further, more, tried again, \
        new one, a second one, a duplicate",
    ),
    (
        Cue::Attempt,
        "field, level, value, criterion, requirement, submission, write, modification, verification, \
        attempt, attempts, try, tries, retry*, call, calls, request, run, runs, rerun, operation, action, \
        change, update, transaction, step, \
        second/third/next/final/last/latest attempt/try/run/time/call/one, attempt/try/run 1/2/3, status, \
        result, results, outcome, state, summary, total, original",
    ),
    (
        Cue::Tool,
        "api, tool, system, server, service, response, output, log, logs, runner, ledger, dashboard, \
        endpoint, gateway, processor, provider, record, records, lookup, read, readback, terminal, \
        console, backend, cms, tracker, history, audit, trail, timeline",
    ),
    (
        Cue::Paperwork,
        "request, requests, policy, form, approval, permission, permissions, rights, access, note, notes, \
        comment, file, files, script, config, configuration, command, coverage, option, process, history, \
        list, instructions, logic, code, environment, setup, role, eligibility, details, title, body, \
        text, tag, label, link, email, receipt, confirmation, notification, reminder, estimate, quote, \
        preview, button, status, assignee, owner, description, subject, category, reply, typo, typos, \
        image, images, branch, patch, lint, linter, build, compiler, message, team, queue, department, \
        window, section, heading, headings",
    ),
    (Cue::Determiner, "the, a, an, my, your, our, their, his, her, its, any, 's, as the"),
    (
        Cue::Preposition,
        "to, of, in, on, at, by, from, with, as, into, for, about, via, under, against, within, per, over, \
        through, across, regarding, during, out of",
    ),
    (
        Cue::Adverb,
        "just, also, indeed, straight, right, already, now, duly, fully, still, even, quite, very, all, \
        both",
    ),
    (Cue::Aside, "about, regarding, explaining, describing, concerning, noting, covering"),
    (
        Cue::Filler,
        "in this/that/any/which case, moment/moments/minute/minutes/seconds/hour/hours/day/days, ago, \
        morning, afternoon, evening, noon, time, times, soon, including, consecutive, subsequent, fresh, \
        local, actual, real, relevant, own, therefore, thus, hence, hereby, duly, straight, together, \
        yet again, themselves, acceptance, respective, above, below, correct, right, be, been, being, was, \
        were, had, get*, just, also, too, indeed, only, fully, very, quite, there, here, you, me, us, or, \
        well, up, out, off, back, down, ahead, go* ahead, come* back/up/out, look*, today, sorry, exactly, \
        single, few, ?, :, →, ⚠, what, how, why, even, ever, such, so far, right away, at all, new, \
        existing, current, same, as well, overall, little, away, around, tonight, tomorrow, weekend, week, \
        weeks, month, months, monday, tuesday, wednesday, thursday, friday, saturday, sunday, january, \
        february, march, april, june, july, august, september, october, november, december, pm, a.m, p.m, \
        utc, gmt, est, pst, lot, way, end, fast, quick, nice, great, last, once and for all, nothing but, \
        anywhere, everywhere, throughout, altogether, alike, yourself, myself, himself, herself, him, \
        pretty, much, really, simply, sure, of course, carry, carries, latest, in full, in total, \
        in a row, for good, for sure, for you, third, fourth, fifth, sitting, sits, displaying, \
        not sure/know why/how, when run/executed, can not be undone/cancelled/canceled/reverted/recalled, \
        irreversible",
    ),
];
