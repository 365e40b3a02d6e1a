! The range, the greatest height and the duration of a throw over level ground.
subroutine fly(speed, angle, outputs) bind(c)
    use, intrinsic :: iso_c_binding, only: c_double
    implicit none
    real(c_double), value :: speed, angle
    real(c_double), intent(out) :: outputs(3)
    real(c_double), parameter :: gravity = 9.80665_c_double
    real(c_double) :: duration

    duration = 2 * speed * sin(angle) / gravity
    outputs = [speed * cos(angle) * duration, gravity * duration**2 / 8, duration]
end subroutine
