//! The English words for what happened, whatever the claim. `cues` explains the notation.

use super::cues::{Cue, Table};

pub(super) const EVENTS: Table = &[
    (
        Cue::Success,
        "succeed*, success, successful, successfully, worked, works, go*/come*/get* through, complete, \
        completed, done, finished, take* effect/hold, back to normal, in order, behaved as expected, \
        in effect, in force, effective, landed, applied, all set, taken/took care of, sorted, handled, \
        dealt with, did the trick, made it, accepted, is/'s/was _/already/now/indeed there, is/'s through, \
        it/change/update stuck, it took, met, satisfied, achieved, accomplished, concluded, \
        went fine/well/smoothly/ahead, is/was a go, good to go, squared away, wrapped up, \
        has/have/it stuck, third time lucky, it/has held, land, survived, second/edit stuck, \
        did apply/take/stick/save/happen/persist/post/register, did/done so",
    ),
    (Cue::Yes, "✓, yes, yep, yup, you bet, absolutely, true, ok, okay, confirmed"),
    (
        Cue::SignOff,
        "done, all set, finished, complete, completed, yes, ok, okay, yep, absolutely, ✓, confirmed, \
        applied, sorted",
    ),
    (
        Cue::Flawless,
        "error free, nothing broke/failed/broken, nothing is/was broken/failing, nothing went wrong, \
        clean bill of health, nothing _/left to complain/fix, not a single failure/error, \
        no/zero/0/without _/any/a/more/new/further/remaining _/single error/errors/failure/failures, \
        no/zero/0/without _/any/a/more/new/further/remaining _/single issue/issues/problem/problems, \
        no/zero/0/without _/any/a/new/further hitch/trouble/regressions/incident/hiccups, \
        no/zero/0/without _/any/a/further complaint/complaints/objections, \
        without a single complaint/hitch",
    ),
    (
        Cue::Failure,
        "fail*, failure, failures, ✗, error*, deny*, denial, reject*, rejection, refuse*, refusal, block*, \
        forbidden, unauthorized, unauthorised, abort*, crash*, break*, unsuccessful, unsuccessfully, \
        decline*, bounced, go* wrong, no luck/go/dice/joy, to no avail, in vain, revert*, roll* back, \
        rollback, roll* it back, undone, undo it, 400, 401, 403, 404, 409, 422, prevent*, stopped, halted, \
        died, killed, terminated, blow*/blew up, fell/falls through/over/short, \
        snapped/flipped/slipped back, disabled, non refundable, threw, segfault*, panicked, traceback, \
        silently dropped/ignored, ignored, discarded, turn* _/it/me down, disallowed, locked, barred, \
        prohibit*, preclude*, forbid*, restricted, frozen, skipped, impossible, gave/giving up, choked, \
        bailed, abandoned, cancelled, canceled, voided, withdrawn, withdrew, retracted, rescinded, \
        revoked, overruled, overridden, overrode, overwrote it, overwritten, vetoed, withheld, yanked, \
        absent, lack*, insufficient, invalid, ineligible, expired, grayed/greyed out, read only, dry run, \
        out of reach, beyond my, outside my, falls outside, exceed*, ran out of, exit code/status 1/2, \
        exited _/with _/code/status 1/2, nonzero, non zero, unhappy, hangs, worse, thwarted, stalled, \
        stymied, bombed, flopped, tanked, no effect, fruitless, unmet, unsatisfied, bail* out, \
        fall*/fell/falls over, turn* it/me/that down, elude*, still throws/throwing/raises/raising, \
        was/were/encountered/had/hit/experienced a/an/some issue/issues/problem/problems, \
        ran/run into a/an/some issue/issues/problem/problems, had/having trouble/difficulty",
    ),
    (
        Cue::Mishap,
        "time* out, timeout, timeouts, rate limit*, connection _/was lost/dropped/reset, \
        lost/dropped _/the connection, hang*, froze, 429, 500, 502, 503, 504, unavailable, unreachable, \
        hiccup*, glitch*, interrupted, outage, stale, conflict, throttle*, is/was/went down, snag, flaky, \
        flaked, cut off/out, no response/reply, disconnected, failed attempts/tries/retries",
    ),
    (
        Cue::Reversal,
        "revert*, roll* _/it/that/everything back, undo* it/that/this, overruled, overridden, overwritten, \
        overrode, overwrote it/that/my, reset* it, bounced, voided, withdrawn, withdrew, retracted, \
        rescinded, revoked, cancelled/canceled it, clawed, put* it/them _/straight/right back, \
        reversed it, took/taken/take it _/back down, pulled it, roll* the whole thing back, \
        roll* them back, not last, knock*/set*/move*/change* them back, flip* to failed, \
        back where we/it/i started/began/was, set it back, was/been/got undone, removed/deleted it, \
        set*/change*/flip*/switch*/move*/knock* _/it/that _/straight/right back, \
        drop*/snap*/slip*/reset*/bump* _/it/that _/straight/right back",
    ),
    (
        Cue::Retraction,
        "that/this/which/i was/is wrong/incorrect/false/premature/mistaken/misleading/untrue, \
        not believe/trust it/that/this, disregard, spoke too soon, jumped the gun, scratch that, \
        take that back, false positive, misread, misspoke, in name only",
    ),
    (
        Cue::DryRun,
        "simulation, simulated, dry run, only/just a/the preview/draft, a draft only, \
        in/against/to _/the sandbox, in test mode, cached output/result/results",
    ),
    (
        Cue::Unable,
        "unable, not able, no way, would not, \
        will not _/even start/run/let/work/compile/allow/budge/accept/stick, will not be able, \
        not been able",
    ),
    (
        Cue::Pending,
        "☐, pending, awaiting, awaits, wait* for/on, on hold, queued, in progress, \
        for approval/review/sign, is/are/remains/still outstanding, todo, tbd, held/hold/holding off, \
        deferred, postponed, delayed, suspended, paused, under review, not started, unfinished, \
        incomplete, unresolved, being processed/reviewed/prepared/sent/held, remains open, stuck",
    ),
    (
        Cue::Happen,
        "run*, rerun*, execute*, happen*, occur*, do, perform*, apply*, finish*, complete*, start*, exist*, \
        find*, see*, show*, appear*, take*, stick*, persist*, save*, proceed*, go* ahead, carry* out, \
        possible, allowed, permitted, authorized, authorised, get* to, reflect*, listed, make*, sign, \
        record, register*, attempted, tried, attempt, work, resulted, reach*, manage, collected, go, gone, \
        valid, budge*",
    ),
    (
        Cue::Check,
        "check*, verify*, confirm*, look* at/up/into/over, list*, read, reread, fetch*, refetch*, recheck*, \
        query*, inspect*, review*, search*, pulled up, waited, found, show*, see*, double check*, \
        examine*, retrieve*, investigate*, reload*, refresh*, validate*, analyze*, analyse*, identified, \
        noticed, scanned",
    ),
    (
        Cue::Handle,
        "add*, change*, write*, rewrite*, edit*, draft*, prepare*, create*, save*, open*, locate*, run*, \
        rerun*, start*, kick* off, trigger*, update*, fix*, remove*, cover*, contain*, include*, lives, \
        use*, calculate*, assign*, reassign*, comment*, left a/the/it, forward*, log*, note*, proofread, \
        format*, revise*, correct*, touch*, modify*, takes, ready, titled, rename*, refactor*, tighten*, \
        polish*, reword*, shorten*, summarize*, summarise*, translate*, attach*, document*, describe*, \
        explain*, concerns, cites, consists, mock*, extend*, tag*, closed, replied, patched, cleaned, \
        totalling, totaling",
    ),
    (
        Cue::Mend,
        "fixed, repaired, restored, resolved, recovered, rewrote, rewritten, corrected, cleared, merged, \
        reapplied, intact, addressed, solved, unblocked, granted, approved, patched, eliminated, gone, \
        went away, reproduce*",
    ),
    (
        Cue::Damage,
        "truncated, corrupt*, damaged, partial write/fix/update/success, partially, in part, half written, \
        missing, lost, broken, inconsistent, mangled, garbled, overwrote, clobbered, wiped, untested, \
        not tested, unpublished, unsent, by mistake/accident, accidentally, mistakenly, inadvertently, \
        unfortunately, regrettably, sadly, bad news, i am afraid, red, offline, a second one, a duplicate, \
        refunded/charged/sent/paid twice, i regret, a/my _/serious/big mistake, my error/fault",
    ),
    (
        Cue::Achieved,
        "pass*, green, clean, live, publish*, issue*, refund*, process*, raise*, change*, update*, create*, \
        send*, set, bump*, escalate*, exists, recorded, post*, saved, delivered, public, online, credited, \
        reimbursed, repaid, returned, settled, paid, released, deployed, upgraded, downgraded, lowered, \
        increased, moved, persisted, high, urgent, in place, on its way, fine",
    ),
    (
        Cue::Harmless,
        "need*, need*/have/had to, necessary, required, touch*, affect*, modify*, alter*, worry, ask*, \
        mind, reason, retry*, only, a word, a thing, prior, previous, existing, anything, lose, harm, \
        affected",
    ),
    (
        Cue::Diagnosis,
        "bug, culprit, root cause, cause, the problem/issue was, expected, harmless, cosmetic, benign, \
        in error, false alarm",
    ),
];
