/* A law whose density comes from GSL: the spectrum of synchrotron light's power, in units of the
 * critical frequency. Its mean is 55 / (24 sqrt(3)). */
#include <variate/plugin.h>

#include <gsl/gsl_errno.h>
#include <gsl/gsl_sf_synchrotron.h>

/* GSL's own handler aborts, even on an underflow far out in the tail. */
static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    (void)tile;
    (void)instance;
    gsl_set_error_handler_off();
}

static double log_density(double x, const double *p)
{
    (void)p;
    gsl_sf_result power;
    int status = gsl_sf_synchrotron_1_e(x, &power);
    if (status == GSL_EUNDRFLW)
        return -INFINITY;
    return status == GSL_SUCCESS ? log(power.val) : NAN;
}

VARIATE_PLUGIN(.name = "synchrotron", .help = "the frequency of synchrotron light, by power",
               .support = VARIATE_FROM(0), .setup = setup, .log_density_at = log_density)
