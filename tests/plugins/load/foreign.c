/* A shared library that is not a plugin. */
int foreign_answer(void);

int foreign_answer(void)
{
    return 42;
}
