#include "method/chain/rates.h"

#include "method/chain/hamiltonian/hamiltonian.h"

#include <math.h>

/* A squared jump, in variances. Independent draws make 2, so with this the joint moves alone forget
 * the past in a few steps. */
#define LONG_JUMP 0.5

/* Single moves always keep a small share, since they alone pass where the target is least like the
 * metric's law. The jumps of joint moves overstate their worth for the same reason, so those must
 * do many times better for their work before single moves lose a share. */
#define SMALL_SHARE 0.25
#define EQUAL_SHARE 1.0
#define LARGE_SHARE 8.0
#define BETTER 8.0
#define FAR_BETTER 32.0

/* An optional move that succeeds less often than this is cut, but not stopped: a rare success may
 * be the only way between two modes. */
#define USEFUL_ACCEPTANCE 0.05
#define REDUCED_RATE 0.125

/* Where trajectories do well, the only other moves of real values are those that can cross between
 * modes, with this share. */
#define FAR_SHARE (1.0 / 32)

/* Trajectories of more steps than this may have met something that other moves pass with ease. So
 * may one that diverges: a spike throws it back, but takes in a pCN step. */
#define MANY_STEPS 100.0

#define FEWEST_TRAJECTORIES 8.0

/* Chains with an autocorrelation time above this are slow. Only a late window is long enough to
 * show it, and by then trajectories have had time to grow. */
#define LONG_TIME 64.0

double chain_move_work(const struct chain_move *move)
{
    return move->kernel->work ? move->kernel->work(move) : move->work;
}

double chain_transition_work(const struct chain_plan *plan)
{
    double work = 1;
    for (size_t i = 0; i < plan->count; i++)
        work += plan->moves[i].rate * chain_move_work(&plan->moves[i]);
    return work;
}

/* Whether its rate is a share of the main moves' work. Trajectories move no integer. */
static bool is_shared(const struct chain_plan *plan, const struct chain_move *move)
{
    if (!plan->hamiltonian)
        return move->use == CHAIN_USE_LOCALLY;
    if (!move->variable)
        return move != plan->hamiltonian;
    return move->use == CHAIN_USE_LOCALLY && !law_is_discrete(move->variable->law);
}

/* `lesser` and `main` are what each family does for its work. If the chains are slow and the
 * trajectories still short, those only cross one mode back and forth, so their jumps are
 * discounted.
 */
static double share_beside_trajectories(struct hamiltonian_report report,
                                        const struct chain_findings *findings, double lesser,
                                        double main)
{
    if (report.steps < MANY_STEPS && findings->slowest[1] > LONG_JUMP && report.diverged == 0)
        return 0;
    if (report.steps < MANY_STEPS && findings->autocorrelation_time > LONG_TIME)
        main /= FAR_BETTER;
    return lesser > BETTER * main ? LARGE_SHARE : lesser > main ? EQUAL_SHARE : SMALL_SHARE;
}

double chain_choose_share(const struct chain_plan *plan, const struct chain_groups *groups,
                          const struct chain_findings *findings)
{
    double lesser_work = 0;
    double main_work = 0;
    for (size_t i = 0; i < plan->first_kept; i++) {
        const struct chain_move *move = &plan->moves[i];
        main_work += i >= chain_first_main_move(plan) ? move->rate * chain_move_work(move) : 0;
        lesser_work += is_shared(plan, move) ? move->rate * move->work : 0;
    }
    /* Each family's jump in its slowest column for its work, times both works. */
    double lesser = findings->slowest[0] * main_work;
    double main = findings->slowest[1] * lesser_work;
    if (plan->hamiltonian)
        return share_beside_trajectories(hamiltonian_report(plan->hamiltonian, groups), findings,
                                         lesser, main);
    if (findings->slowest[1] > LONG_JUMP || main > FAR_BETTER * lesser)
        return SMALL_SHARE;
    return main > BETTER * lesser ? EQUAL_SHARE : LARGE_SHARE;
}

void chain_review_optional_moves(struct chain_plan *plan, const struct chain_groups *groups)
{
    for (struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++) {
        double acceptance = move->optional ? chain_acceptance(groups, move) : NAN;
        if (!isnan(acceptance))
            move->rate_factor = acceptance > USEFUL_ACCEPTANCE ? 1 : REDUCED_RATE;
    }
}

static double full_work(const struct chain_move *move)
{
    return move->rate_factor * move->most_rate * chain_move_work(move);
}

static double work_of_use(const struct chain_plan *plan, enum chain_use use)
{
    double work = 0;
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->first_kept; move++)
        work += move->use == use ? full_work(move) : 0;
    return work;
}

/* Without trajectories, the single moves take the share. */
static void share_with_joint_moves(struct chain_plan *plan, double share)
{
    double factor =
        share * work_of_use(plan, CHAIN_USE_ALWAYS) / (work_of_use(plan, CHAIN_USE_LOCALLY) + 1);
    for (struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        if (is_shared(plan, move))
            move->rate *= fmin(factor, 1);
}

/* Of the moves that share with trajectories, if all are made in full. None is 0. */
struct shared_work {
    double single, joint, far;
};

static struct shared_work shared_work_of(const struct chain_plan *plan)
{
    struct shared_work work = {1, 1, 1};
    for (const struct chain_move *move = plan->moves; move < plan->hamiltonian; move++) {
        if (!is_shared(plan, move))
            continue;
        *(move->variable ? &work.single : &work.joint) += full_work(move);
        work.far += move->far ? full_work(move) : 0;
    }
    return work;
}

/* The share is split evenly between the joint moves and the single ones. */
static void share_with_trajectories(struct chain_plan *plan, double share)
{
    struct shared_work work = shared_work_of(plan);
    double trajectory = chain_move_work(plan->hamiltonian);
    for (struct chain_move *move = plan->moves; move < plan->hamiltonian; move++) {
        double factor = share / 2 * trajectory / (move->variable ? work.single : work.joint);
        if (is_shared(plan, move))
            move->rate *= fmin(fmax(factor, move->far * FAR_SHARE * trajectory / work.far), 1);
    }
}

/* Once the other moves are all made in full, a greater share means fewer trajectories. A window
 * keeps enough of them to learn from. */
static void thin_trajectories(struct chain_plan *plan, double share, uint64_t length)
{
    struct shared_work work = shared_work_of(plan);
    double rate = (work.single + work.joint) / (share * chain_move_work(plan->hamiltonian));
    double least = fmin(FEWEST_TRAJECTORIES / (double)length, 1 / LARGE_SHARE);
    plan->moves[plan->hamiltonian->index].rate = fmin(fmax(rate, least), 1);
}

static void share_out(struct chain_plan *plan, bool climbing, double share)
{
    bool helping = climbing && !plan->density->model->experiment->has_warmup;
    const bool in_use[] = {
        [CHAIN_USE_ALWAYS] = true,       [CHAIN_USE_LOCALLY] = true,
        [CHAIN_USE_CLIMBED] = !climbing, [CHAIN_USE_HELPING] = helping,
        [CHAIN_USE_GIVEN] = !helping,
    };
    for (struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        move->rate = in_use[move->use] ? move->rate_factor * move->most_rate : 0;
    if (plan->hamiltonian)
        share_with_trajectories(plan, climbing ? 0 : share);
    else
        share_with_joint_moves(plan, climbing ? CHAIN_CLIMBING_SHARE : share);
}

void chain_reset_rates(struct chain_plan *plan, bool climbing)
{
    share_out(plan, climbing, EQUAL_SHARE);
}

void chain_set_rates(struct chain_plan *plan, bool climbing, double share, uint64_t length)
{
    share_out(plan, climbing, share);
    if (plan->hamiltonian && !climbing && share > EQUAL_SHARE)
        thin_trajectories(plan, share, length);
}

void chain_pause_integers(struct chain_plan *plan)
{
    for (struct chain_move *move = plan->moves; move < plan->moves + plan->first_joint; move++)
        move->rate *= !law_is_discrete(move->variable->law);
}
